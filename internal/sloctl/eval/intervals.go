package eval

import (
	"cmp"
	"math"
)

// The kinds of interval, and whose requests they hold, as Stormlog names them.
const (
	requestSpan     = "request_span"
	measuredSpan    = "measured_span"
	scheduledWindow = "scheduled_window"
	allMeasured     = "all_measured"
	arrivalCohort   = "arrival_cohort"
)

// Interval is the time that rates divide by.
type Interval struct {
	Kind, Cohort string
	// Start and End are Unix nanoseconds; 0 where only the length is known.
	Start, End int64
	Seconds    float64
}

func between(kind, cohort string, start, end int64) *Interval {
	return &Interval{kind, cohort, start, end, float64(end-start) / 1e9}
}

func (e *Evaluation) setInterval(interval *Interval) {
	if e.Interval = interval; interval != nil {
		e.Seconds = interval.Seconds
	}
}

// setIntervals gives all the groups of a policy one duration, so that their rates add up.
func (e *evaluator) setIntervals() {
	if e.period != nil {
		e.cutIntervals()
		return
	}
	for i := range e.Policies {
		own := e.evaluationsOf(i)
		extent := extentOfSpans(own)
		for _, evaluation := range own {
			if evaluation.Run == "" && extent.End > 0 {
				evaluation.setInterval(between(requestSpan, allMeasured, extent.Start, extent.End))
			}
		}
	}
}

// cutIntervals makes rates divide by the part of each run that lies in the period, whether it was busy or not.
func (e *evaluator) cutIntervals() {
	for _, evaluation := range e.evaluations {
		whole := e.period.runs[evaluation.runKey()]
		evaluation.setInterval(between(requestSpan, allMeasured, max(whole.Start, e.period.from), min(whole.End, e.period.to)))
	}
}

// extentOfSpans leaves out benchmarks and artifacts, which are runs of their own. It is zero if no request has a time.
func extentOfSpans(evaluations []*Evaluation) (extent Period) {
	for _, e := range evaluations {
		if e.Run == "" {
			extent = extent.Join(e.extent)
		}
	}
	return extent
}

// setPeriods gives each evaluation the period that was asked for, and where an end was left open, that of the input.
func (e *evaluator) setPeriods() {
	var all Period
	recorded := extentOfSpans(e.evaluations)
	if e.engines.areTimed() && !e.engines.allLone {
		recorded = recorded.Join(e.engines.extent())
	}
	for _, evaluation := range e.evaluations {
		own := recorded
		if evaluation.Interval != nil && evaluation.Run != "" { // A benchmark's clock may count from its machine's start.
			own = Period{evaluation.Interval.Start, evaluation.Interval.End}
		}
		if e.period != nil {
			own.Start = cmp.Or(e.period.asked.Start, own.Start)
			if e.period.asked.End != math.MaxInt64 {
				own.End = e.period.asked.End
			}
		}
		if 0 < own.Start && own.Start < own.End {
			evaluation.Period = own
		}
		evaluation.holes, all = e.engines.holes, all.Join(evaluation.Period)
	}
	if e.Server == nil { // A server is read in steps, and tells of its holes itself.
		e.engines.findHolesInFiles(all)
	}
}
