package simulation

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

const (
	rounding = 1e-9
	// countRounding allows for counts that are shared among engines, or spread over a gap.
	countRounding = 0.5
	// sameMoment is how far the gauges and the status may differ, since an outage grows between two looks.
	sameMoment = 0.005
	// sameEstimate is how far two estimates of an outage may differ, one of which has no failed scrapes to go by.
	sameEstimate = 0.1
	// waitForPieces is how long a Collector waits for the rest of a scrape.
	waitForPieces = 5 * time.Second
)

// violation is one broken invariant.
type violation struct{ invariant, detail string }

// judgement holds a run's answers against its truth.
type judgement struct {
	run        *fleetsim.Run
	said       answers
	violations []violation
}

func (j *judgement) require(holds bool, invariant, format string, arguments ...any) {
	if !holds {
		j.violations = append(j.violations, violation{invariant, fmt.Sprintf(format, arguments...)})
	}
}

func judge(run *fleetsim.Run, said answers) *judgement {
	j := &judgement{run: run, said: said}
	j.everyModelIsReported()
	for _, r := range said.readings {
		t := truthOf(run, r.View, r.Model)
		j.truthIsWithinBounds(r, t)
		j.noCountIsInvented(r, t)
		if r.Verdict != "" {
			j.verdictIsRight(r, t)
			j.boundsAreNarrow(r, t)
		}
	}
	j.exitCodeIsRight()
	j.stateIsRightThroughout()
	j.viewsAgree()
	return j
}

func (r reading) name() string { return fmt.Sprintf("%s[%s]", r.View, r.Model) }

func (j *judgement) everyModelIsReported() {
	const invariant = "each model has one group"
	for _, model := range j.run.Scenario.Models {
		for _, v := range []view{statusView, evalView} {
			_, found := j.said.find(v, model.Name)
			j.require(found || (v == evalView && !j.said.askedEval), invariant, "%s has none for %s", v, model.Name)
		}
	}
	for _, r := range j.said.readings {
		j.require(slices.Contains(scopes(j.run.Scenario), r.Model), invariant, "there is a %s", r.name())
	}
}

func (j *judgement) truthIsWithinBounds(r reading, t truth) {
	// Driven away is a floor. Who ignores stop buttons ignores with them the clients that nothing shows to have been failed.
	var ignored float64
	if t.scenario.Policy.IgnoreStopped {
		ignored = max(0, t.with(fleetsim.DrivenAway)-r.Counts.DrivenAway) / float64(len(t.requests)+1)
	}
	if r.Lower != nil {
		j.require(*r.Lower*(1-ignored) <= t.atBest()+t.lowerSlack()+min(ignored, estimateSlack)+rounding, "the lower bound is not above the truth", "%s: %.4f > %.4f", r.name(), *r.Lower, t.atBest())
	}
	if r.Upper != nil {
		j.require(*r.Upper >= t.atWorst()-t.upperSlack()-rounding, "the upper bound is not below the truth", "%s: %.4f < %.4f", r.name(), *r.Upper, t.atWorst())
	}
}

func (j *judgement) noCountIsInvented(r reading, t truth) {
	atMost := func(name string, said, most float64) {
		j.require(said <= most+countRounding, "no count is invented: "+name, "%s: %.1f > %.0f", r.name(), said, most)
	}
	leavers := t.with(fleetsim.Stopped, fleetsim.DrivenAway)
	finished, errors := t.with(fleetsim.Met, fleetsim.Slow), t.with(fleetsim.Failed, fleetsim.Rejected)
	if t.scenario.Dialect.CountsLeaversAsAborts() { // An abort is in the engine's own counts of errors and of finished requests.
		errors += leavers
		finished += errors
	}
	inStream := t.count(func(r *fleetsim.Request) bool { return r.Outcome == fleetsim.CallersError && r.ErrorInStream })
	maybeKilled := t.count(func(r *fleetsim.Request) bool { return r.Outcome == fleetsim.Killed || r.SeemsKilled() })

	atMost("finished", r.Counts.Finished, finished)
	atMost("failed and rejected", r.Counts.Failed+r.Counts.Rejected, errors)
	// A call that was answered at once and never ran looks like any client that left at once.
	lostInBackground := t.count(func(r *fleetsim.Request) bool { return r.Background && r.Outcome.IsMiss() })
	if !t.engineStopped() {
		lostInBackground = 0
	}
	misfiled := t.upperSlack() * float64(len(t.requests))
	atMost("abandoned", r.Counts.Abandoned, leavers+inStream+lostInBackground)
	atMost("driven away", r.Counts.DrivenAway, t.with(fleetsim.DrivenAway)+misfiled)
	// Overdue is as of the last scrape that was counted, and a Collector waits for the rest of the very last.
	lastCounted := t.scenario.Length() - t.scenario.Scraping.Interval - waitForPieces
	overdue := t.count(func(r *fleetsim.Request) bool {
		return r.Outcome == fleetsim.Overdue || (r.Outcome.IsMiss() && (r.OutsideScrapes() || (!t.inFiles && r.End > lastCounted)))
	})
	// A frozen engine goes on showing a request whose client it has driven away, and only HTTP counters show that.
	atMost("overdue", r.Counts.Overdue+r.Counts.DrivenAway, overdue+t.with(fleetsim.DrivenAway)+misfiled)
	if t.scenario.Dialect.TimesLeavers() {
		atMost("overdue", r.Counts.Overdue, overdue)
	}
	// A span does not show an error in mid-answer, and a histogram does not show which requests a miss is of.
	estimated := estimateSlack * float64(len(t.requests))
	atMost("offered and met", r.Counts.OfferedMet, t.with(fleetsim.Met, fleetsim.Failed)+estimated)
	atMost("offered and missed", r.Counts.OfferedMissed, t.count(isMiss)+misfiled+math.Min(estimated, t.count(isMiss)))
	atMost("judged", r.Counts.Judged, t.count(func(r *fleetsim.Request) bool { return r.HasSpan || r.LostSpan() }))
	atMost("killed", r.Counts.Killed, maybeKilled+t.staleLoad()+t.lowerSlack()*float64(len(t.requests)))
	if !t.engineStopped() {
		atMost("turned away", r.Counts.TurnedAway, 0)
	}
	// A counter cannot take back the outage that a failing scrape seemed to be.
	if !t.engineStopped() && (r.View == evalView || !t.looksDead()) {
		atMost("outage", r.Counts.OutageSeconds, j.unansweredAsItWent().Seconds())
	}
}

// unansweredAsItWent is the time of the scrapes that failed twice or more in a row as an idle model was scaled to zero. A crash looks the same.
func (j *judgement) unansweredAsItWent() (unanswered time.Duration) {
	if !j.run.Scenario.Has(fleetsim.ScaleToZero) {
		return 0
	}
	failed := map[string]map[time.Duration]bool{}
	for _, e := range j.run.Events {
		if e.Scrape == nil {
			continue
		}
		if name := e.Scrape.Pod.Name; e.Scrape.Answered || failed[name] == nil {
			failed[name] = map[time.Duration]bool{}
		}
		if !e.Scrape.Answered && !e.Scrape.Removed {
			failed[e.Scrape.Pod.Name][e.Scrape.At] = true
		}
	}
	for _, times := range failed {
		if len(times) > 1 {
			unanswered = max(unanswered, time.Duration(len(times))*j.run.Scenario.Scraping.Interval)
		}
	}
	return unanswered
}

func (j *judgement) verdictIsRight(r reading, t truth) {
	j.require(t.class() != failing || !r.approves(), "no failing run passes", "%s is %s at %.4f", r.name(), r.Verdict, t.attainment())
	j.require(t.class() != healthy || !r.condemns(), "no healthy run fails", "%s is %s", r.name(), r.Verdict)
}

func (j *judgement) boundsAreNarrow(r reading, t truth) {
	if t.class() == healthy && t.doubt() == noDoubt {
		j.require(r.approves() || r.condemns(), "a healthy run with no doubt passes", "%s is %s", r.name(), r.Verdict)
	}
	// Histograms cannot say whether two criteria were missed by the same requests.
	if t.scenario.Tracing != fleetsim.NoSpans {
		most := t.provenAtMost() + estimateSlack
		j.require(most >= 1 || (r.Upper != nil && *r.Upper <= most), "plain misses lower the upper bound", "%s should be at most %.4f", r.name(), most)
	}
}

func (j *judgement) exitCodeIsRight() {
	want := exitPassed
	for _, r := range j.said.readings {
		if r.View == evalView && r.condemns() {
			want = exitFailed
		} else if r.View == evalView && !r.approves() && want != exitFailed {
			want = exitUndecided
		}
	}
	j.require(j.said.exitCode == want, "the exit code is the worst gate's", "%d, not %d", j.said.exitCode, want)
}

func (j *judgement) stateIsRightThroughout() {
	if t := truthOf(j.run, statusView, allModels); t.class() == healthy && !t.looksDead() {
		j.require(j.said.firstAlarm == "", "a healthy run is never failing on the way", "%s", j.said.firstAlarm)
	}
	j.require(j.said.stateInSilence != stateOK, "a minute of silence is not ok", "the state is ok")
}

func (j *judgement) viewsAgree() {
	for _, model := range scopes(j.run.Scenario) {
		status, found := j.said.find(statusView, model)
		if !found {
			continue
		}
		if _, hasGauge := attainmentGauge(j.run.Scenario, model); hasGauge {
			gauges, _ := j.said.find(metricsView, model)
			j.boundsAgree("the gauges and the status agree", gauges, status, sameMoment, sameMoment)
		}
		if files, found := j.said.find(evalView, model); found {
			j.evalAgrees(files, status)
		}
	}
}

func (j *judgement) evalAgrees(files, status reading) {
	const invariant = "eval and the status agree"
	t := truthOf(j.run, evalView, files.Model)
	if t.count(func(r *fleetsim.Request) bool {
		return r.BlindSpotInFiles != r.BlindSpot || r.BlindSpot == fleetsim.ShortHandover
	}) > 0 || truthOf(j.run, statusView, files.Model).losesLegs() {
		return
	}
	// The status may also be failing for an engine that is stalled or down, where the gate is undecided.
	contradicts := (files.condemns() && !status.condemns()) || (files.approves() && status.condemns() && !t.engineStopped())
	j.require(!contradicts, invariant, "%s is %s, and %s is %s", files.name(), files.Verdict, status.name(), status.Verdict)
	lowerTolerance := max(sameMoment, t.lowerSlack())
	if t.engineStopped() {
		lowerTolerance = sameEstimate
	}
	if files.Lower == nil && t.engineStopped() { // In files, counts that fall with no scrape missing may be of two servers.
		files.Lower = status.Lower
	}
	j.boundsAgree(invariant, files, status, lowerTolerance, max(sameMoment, t.lowerSlack()))
}

func (j *judgement) boundsAgree(invariant string, a, b reading, lowerTolerance, upperTolerance float64) {
	near := func(x, y *float64, tolerance float64) bool {
		return (x == nil && y == nil) || (x != nil && y != nil && math.Abs(*x-*y) <= tolerance)
	}
	j.require(near(a.Lower, b.Lower, lowerTolerance), invariant, "the lower bounds of %s and %s differ", a.name(), b.name())
	j.require(near(a.Upper, b.Upper, upperTolerance), invariant, "the upper bounds of %s and %s differ", a.name(), b.name())
}
