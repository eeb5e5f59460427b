package eval

import (
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Stretch is a part of an evaluation's period, and what is known of it.
type Stretch struct {
	Period
	assess.Evidence
}

// Day is a stretch that is a calendar day, or as much of one as the period has.
type Day struct {
	Stretch
	// Partial tells that the period has only a part of the day.
	Partial bool
	// PartlyScraped tells that the scrapes cover too little of that to stand for it.
	PartlyScraped bool
	// Holes is the time in it of which there is no scrape of any engine, though they were meant to be scraped.
	Holes time.Duration
}

// noEvidence has no counts. It keeps what casts doubt on the whole period, as nothing places that in time.
func (e *Evaluation) noEvidence() assess.Evidence {
	none := e.Evidence()
	none.Figures = tally.Figures{Requests: tally.NewRequests(e.Policy), SplitLegs: e.SplitLegs}
	if e.Engines != nil {
		none.Engines = new(tally.NewEngines(e.Policy))
	}
	if e.Counts != nil {
		none.Counts = new(*e.Counts)
		none.Counts.Row = make([]float64, len(e.Counts.Row))
	}
	return none
}

func addCounts(sum, more assess.Evidence) {
	sum.Requests.Merge(more.Requests.Counts)
	if sum.Engines != nil {
		sum.Engines.Merge(more.Engines.Counts)
	}
	if sum.Counts != nil {
		floats.Add(sum.Counts.Row, more.Counts.Row)
	}
}

// Stretches returns those in which anything was counted, in order. There are none unless the options ask to follow the period.
func (e *Evaluation) Stretches() (stretches []Stretch) {
	if e.Period.End == 0 {
		return nil
	}
	level := max(e.requestCourse.level, e.countCourse.level)
	for _, c := range e.engineCourses {
		level = max(level, c.level)
	}
	bySlot := map[int64]assess.Evidence{}
	of := func(slot int64) assess.Evidence {
		if _, found := bySlot[slot]; !found {
			bySlot[slot] = e.noEvidence()
		}
		return bySlot[slot]
	}
	for slot, row := range e.requestCourse.rowsAt(level) {
		of(slot).Requests.Merge(row)
	}
	for _, c := range e.engineCourses {
		for slot, row := range c.rowsAt(level) {
			of(slot).Engines.MergeGroup(row)
		}
	}
	for slot, row := range e.countCourse.rowsAt(level) {
		floats.Add(of(slot).Counts.Row, row)
	}
	for _, slot := range slices.Sorted(maps.Keys(bySlot)) {
		within := e.Period.part(Period{slotStart(slot, level), slotStart(slot+1, level)})
		stretches = append(stretches, Stretch{within, bySlot[slot]})
	}
	if len(stretches) > 0 {
		stretches[len(stretches)-1].Now = e.Now
	}
	return stretches
}

// Days returns every local calendar day of a period that covers the evaluation's, or nil if there are more than MaxDays.
func (e *Evaluation) Days(of Period) []Day {
	if of.End == 0 || of.Dates() > MaxDays {
		return nil
	}
	first, days := dateOf(of.Start), make([]Day, of.Dates())
	for i := range days {
		date := first + int64(i)
		whole := wholeDay(date)
		part := of.part(whole)
		days[i] = Day{Stretch: Stretch{part, e.noEvidence()}, Partial: part != whole, Holes: e.holes[date]}
	}
	for _, s := range e.Stretches() {
		day := &days[min(int(dateOf(s.Start)-first), len(days)-1)]
		addCounts(day.Evidence, s.Evidence)
		day.Now = s.Now
	}
	isScraped := e.Engines != nil && e.Engines.FollowedSeconds() > 0
	for i, day := range days {
		days[i].PartlyScraped = isScraped && day.Engines.FollowedSeconds() < (1-assess.CoverageSlack)*day.Length().Seconds()
	}
	return days
}

// BudgetPoint is what was left of the period's error budget at a time.
type BudgetPoint struct {
	At   int64
	Left tally.Bounds
}

// BurnDown has a point for the end of each stretch with requests, and ends at BudgetLeft. It is nil without a budget or a period.
func (e *Evaluation) BurnDown() []BudgetPoint {
	atEnd, found := e.BudgetLeft()
	stretches := e.Stretches()
	if !found || len(stretches) == 0 {
		return nil
	}
	var points []BudgetPoint
	whole, soFar := e.Evidence(), e.noEvidence()
	last, reached := tally.Bounds{Lower: 1, Upper: 1}, int64(0)
	for _, s := range stretches {
		addCounts(soFar, s.Evidence)
		left, found := whole.BudgetLeftAfter(soFar)
		if !found || s.RequestsOn(s.Basis()).Upper == 0 {
			continue
		}
		if s.Start > reached { // Nothing was spent in between.
			points = append(points, BudgetPoint{s.Start, last})
		}
		points = append(points, BudgetPoint{s.End, left})
		last, reached = left, s.End
	}
	// Some misses have no time, such as the requests that are overdue at the end.
	return append(points, BudgetPoint{stretches[len(stretches)-1].End, atEnd})
}
