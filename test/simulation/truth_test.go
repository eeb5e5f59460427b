package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// estimateSlack is how far a bound may be on the wrong side of the truth where it holds an estimate.
const estimateSlack = 0.02

// truth is what happened to one model's requests, or to all, and how much of that a view can know.
type truth struct {
	scenario  fleetsim.Scenario
	requests  []*fleetsim.Request
	incidents []fleetsim.Incident
	inFiles   bool
}

func truthOf(run *fleetsim.Run, v view, model string) truth {
	isOthers := func(of string) bool { return model != allModels && of != model }
	return truth{
		scenario:  run.Scenario,
		requests:  slices.DeleteFunc(slices.Clone(run.Requests), func(r *fleetsim.Request) bool { return isOthers(r.Model) }),
		incidents: slices.DeleteFunc(slices.Clone(run.Incidents), func(i fleetsim.Incident) bool { return isOthers(i.Model) }),
		inFiles:   v == evalView,
	}
}

type predicate = func(*fleetsim.Request) bool

func (t truth) count(matches predicate) (count float64) {
	for _, r := range t.requests {
		if matches(r) {
			count++
		}
	}
	return count
}

func (t truth) with(outcomes ...fleetsim.Outcome) float64 {
	return t.count(func(r *fleetsim.Request) bool { return slices.Contains(outcomes, r.Outcome) })
}

func isMiss(r *fleetsim.Request) bool { return r.Outcome.IsMiss() }

func (t truth) blindSpot(r *fleetsim.Request) fleetsim.BlindSpot {
	if t.inFiles {
		return r.BlindSpotInFiles
	}
	return r.BlindSpot
}

func (t truth) isVisible(r *fleetsim.Request) bool { return t.blindSpot(r) == fleetsim.Visible }

func share(met, missed float64) float64 {
	if missed == 0 {
		return 1
	}
	return met / (met + missed)
}

// attainment is what the clients saw.
func (t truth) attainment() float64 { return share(t.with(fleetsim.Met), t.count(isMiss)) }

// atBest leaves out the misses that nothing shows. HTTP counters see a call, so a lost one counts once, whatever its choices.
func (t truth) atBest() float64 {
	return share(t.with(fleetsim.Met), t.count(func(r *fleetsim.Request) bool {
		return isMiss(r) && t.isVisible(r) && (r.Choice == 0 || r.Outcome == fleetsim.Slow)
	}))
}

// atWorst leaves out the successes that nothing shows.
func (t truth) atWorst() float64 {
	return share(t.count(func(r *fleetsim.Request) bool { return r.Outcome == fleetsim.Met && t.isVisible(r) }), t.count(isMiss))
}

// provenAtMost is the attainment if only the plainest misses count, and every other request met the policy.
// Those are a slow request's span, a counted refusal, and a request that the last scrape showed in a queue long after its limit.
func (t truth) provenAtMost() float64 {
	s := t.scenario
	longAgo := s.Length() - s.Policy.TTFT - 4*s.Scraping.Interval - 30*time.Second
	plain := t.count(func(r *fleetsim.Request) bool {
		switch r.Outcome {
		case fleetsim.Slow:
			return r.HasSpan
		case fleetsim.Rejected:
			return t.isVisible(r) && r.Choice == 0
		case fleetsim.Overdue:
			return s.Policy.TTFT > 0 && r.InLastGauges() && r.FirstToken == 0 && r.Arrival < longAgo && r.Choice == 0
		default:
			return false
		}
	})
	return share(float64(len(t.requests))-plain, plain)
}

func (t truth) engineStopped() bool {
	return slices.ContainsFunc(t.incidents, func(i fleetsim.Incident) bool { return i.Kind.StopsEngine() })
}

// staleLoad is the requests that had gone from crashed engines, and were still in their last gauges.
func (t truth) staleLoad() (load float64) {
	for _, incident := range t.incidents {
		load += incident.StaleLoad
	}
	return load
}

// lowerSlack allows for the estimates of killed and turned-away requests, and for losses at times that no scrape covers.
func (t truth) lowerSlack() float64 {
	if t.engineStopped() || t.count((*fleetsim.Request).OutsideScrapes) > 0 {
		return estimateSlack
	}
	return 0
}

// upperSlack allows for finished requests whose spans were lost, which can only be taken to be like the others,
// and for a few stop buttons that are taken to have been driven away, in a run in which others were.
func (t truth) upperSlack() float64 {
	if t.count((*fleetsim.Request).LostSpan) > 0 || t.with(fleetsim.DrivenAway) > 0 {
		return estimateSlack
	}
	return 0
}

// class is what a run's verdict must be.
type class string

const (
	// healthy has no miss and no stopped engine. It must never fail.
	healthy class = "healthy"
	// failing is under its target by what the telemetry shows. It must never pass.
	failing class = "failing"
	// failingUnseen is under its target only by requests in blind spots, or within an estimate's slack.
	failingUnseen class = "failing, but exempt"
	// bruised had trouble, and met its target.
	bruised class = "troubled, on target"
)

func (t truth) class() class {
	target := t.scenario.Policy.Target
	switch {
	case t.count(isMiss) == 0 && !t.engineStopped():
		return healthy
	case t.atBest()+t.lowerSlack() < target:
		return failing
	case t.attainment() < target:
		return failingUnseen
	}
	return bruised
}

// doubt is why a healthy run need not pass.
type doubt string

const (
	noDoubt        doubt = "must pass"
	stopButtons    doubt = "may be undecided: clients left, and ignore_stopped is off"
	untimedLeavers doubt = "may be undecided: clients left, and no HTTP durations tell when"
	stuckGauges    doubt = "may be undecided: the gauges still show a request whose client left"
	fewScraped     doubt = "may be undecided: a tenth of the requests ended outside the scrapes"
	legsApart      doubt = "may be undecided: the Collector restarted between the legs of some requests"
	seemsKilled    doubt = "may be undecided: a pod went with requests at its last scrape, and no span of that pod clears them"
)

func (t truth) doubt() doubt {
	s := t.scenario
	leavers := t.count(func(r *fleetsim.Request) bool {
		return t.isVisible(r) && (r.Outcome == fleetsim.Stopped || (r.ErrorInStream && s.Dialect.TimesLeavers()))
	})
	switch {
	case leavers > 0 && !s.Dialect.TimesLeavers():
		return untimedLeavers
	case leavers > 0 && !s.Policy.IgnoreStopped:
		return stopButtons
	case t.count((*fleetsim.Request).SeemsKilled) > 0:
		return seemsKilled
	case t.count((*fleetsim.Request).StuckInGauges) > 0:
		return stuckGauges
	case t.count((*fleetsim.Request).OutsideScrapes) > 0.09*t.with(fleetsim.Met):
		return fewScraped
	case t.losesLegs():
		return legsApart
	}
	return noDoubt
}

func (t truth) losesLegs() bool {
	return !t.inFiles && t.scenario.SplitsPrefill() && t.scenario.Has(fleetsim.CollectorRestart, fleetsim.CollectorRestartInScrape)
}

// looksDead tells that scrapes failed for a while with no spans to show life, which is all that a dead engine shows.
func (t truth) looksDead() bool {
	return t.scenario.Tracing == fleetsim.NoSpans && t.scenario.Has(fleetsim.ScrapeFailure)
}

func (t truth) String() string {
	outcomes, blindSpots := map[fleetsim.Outcome]int{}, map[fleetsim.BlindSpot]int{}
	for _, r := range t.requests {
		outcomes[r.Outcome]++
		if !t.isVisible(r) {
			blindSpots[t.blindSpot(r)]++
		}
	}
	return fmt.Sprintf("%s, %.4f (%.4f to %.4f by what can be seen) %v, unseen %v", t.class(), t.attainment(), t.atWorst(), t.atBest(), outcomes, blindSpots)
}
