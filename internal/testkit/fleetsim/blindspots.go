package fleetsim

import (
	"math"
	"slices"
	"time"
)

// BlindSpot is a reason why no reader of the telemetry could know what became of a request. This file has them all.
type BlindSpot string

// The blind spots.
const (
	Visible BlindSpot = ""

	AfterLastScrape   BlindSpot = "it came or finished after its engine's last scrape, and no span was sent"
	BeforeFirstScrape BlindSpot = "it ended before a new pod's first scrape, whose counters do not say when they began"
	SilentHang        BlindSpot = "it waited in an engine whose gauges stood still and looked idle"
	UncountedLeaver   BlindSpot = "its client left before the engine had counted anything of it, and there are no HTTP counters"
	UncountedRefusal  BlindSpot = "it was refused, and the engine has no counter for that"
	RateRoseInOutage  BlindSpot = "it came in an outage, beyond the rate before and after it"
	ShortHandover     BlindSpot = "it came between two pods, in a gap too short to tell from the time between two scrapes"
	WentUnwatched     BlindSpot = "its pod went while no Collector had scraped it, so that nothing says that it is gone"
	AgentRepeats      BlindSpot = "it came while an agent still repeated the gauges of a dead replica"
	RecordingJustEnds BlindSpot = "its model's engines never answered again, which in files is the end of the recording"
)

func markBlindSpots(run *Run) {
	// The rate that foretells an outage is that of the requests which show, so those are marked first.
	for _, r := range run.Requests {
		r.BlindSpot = r.blindSpot(run, false)
	}
	run.foretold = map[*Incident]float64{}
	for _, r := range run.Requests {
		r.BlindSpot = r.blindSpot(run, true)
		r.BlindSpotInFiles = r.BlindSpot
		if r.BlindSpot == Visible && !r.HasSpan && r.End > r.lastSignOfLife() && r.Outcome != Overdue && r.Outcome != Held {
			r.BlindSpotInFiles = RecordingJustEnds
		}
	}
}

func (r *Request) blindSpot(run *Run, byRate bool) BlindSpot {
	if r.HasSpan {
		return Visible
	}
	unlessRateRose := func() BlindSpot {
		if !byRate {
			return RateRoseInOutage
		}
		return r.unlessRateRose(run)
	}
	if r.Outcome == TurnedAway {
		return unlessRateRose()
	}
	process, facts := r.engine.process, r.service.world.facts
	hasLeft := r.Outcome == Stopped || r.Outcome == DrivenAway
	endWasScraped := r.End <= process.lastScraped
	switch {
	case !endWasScraped && (r.Outcome == Met || r.Outcome == Slow):
		return AfterLastScrape
	case !endWasScraped && r.InLastGauges():
		return Visible
	case !endWasScraped && r.engine.showsStall() && r.peerServed:
		return Visible
	case !endWasScraped && r.engine.showsStall():
		return unlessRateRose()
	case !endWasScraped && r.queued <= process.lastScraped:
		return SilentHang
	case !endWasScraped:
		return AfterLastScrape
	case r.End <= process.firstScraped && process == process.pod.processes[0] && !facts.hasCreated:
		return BeforeFirstScrape
	case hasLeft && facts.http == noHTTPCounters && facts.leavers == leaversUncounted && (r.FirstToken == 0 || facts.ttftAtEnd):
		return UncountedLeaver
	case r.Outcome == Rejected && !facts.countsRefusals():
		return UncountedRefusal
	}
	return Visible
}

func (f facts) countsRefusals() bool {
	return f.http != noHTTPCounters || f.names.refusals.exists() || f.names.httpErrors.exists()
}

// InLastGauges tells that the request is in the load that its engine's last scrape showed, and was indeed still held.
// Gauges that move only when a request ends prove nothing of the kind.
func (r *Request) InLastGauges() bool {
	e := r.engine
	return e != nil && r.Outcome != Rejected && e.world.facts.gauges != atRequestEnd && r.queued <= e.meters.scrapedGauges.set && r.End > e.process.lastScraped
}

// SeemsKilled tells that the request was held at the last scrape of a process that then exited, and that no span of that pod clears it.
func (r *Request) SeemsKilled() bool {
	if r.engine == nil || !r.engine.process.exited {
		return false
	}
	lastScraped := r.engine.process.lastScraped
	cleared := r.HasSpan && r.service.world.Tracing == NamedSpans
	return r.queued <= lastScraped && lastScraped < r.End && !cleared
}

// OutsideScrapes tells that it ended before its pod's first scrape or after its last, so that the engine's counts may lack it.
func (r *Request) OutsideScrapes() bool {
	if r.engine == nil || r.Outcome == Overdue || r.Outcome == Held {
		return false
	}
	return r.End <= r.engine.process.firstScraped || r.End > r.engine.process.lastScraped
}

// StuckInGauges tells that its client left, and that its engine's last scrape still showed it.
func (r *Request) StuckInGauges() bool {
	if r.engine == nil || r.Outcome != Stopped || r.engine.world.facts.gauges != stickOnceAborted {
		return false
	}
	gauges := r.engine.meters.scrapedGauges
	return gauges.load > gauges.trueLoad && r.queued <= gauges.set && gauges.set <= r.End
}

// showsStall tells that the engine hung with requests in its gauges, for longer than any healthy engine leaves them up.
func (e *engine) showsStall() bool {
	gauges := e.meters.scrapedGauges
	return e.world.facts.gauges != atRequestEnd && gauges.load > 0 && e.process.lastScraped-gauges.set > gaugeLinger+e.world.Scraping.Interval
}

// lastSignOfLife is the last scrape that any pod answered which could have served the request.
func (r *Request) lastSignOfLife() time.Duration {
	if r.service.world.facts.behindAgent {
		return r.service.world.Length()
	}
	last := map[Role]time.Duration{}
	for _, p := range r.service.processes {
		last[p.pod.Role] = max(last[p.pod.Role], p.lastScraped)
	}
	earliest := r.service.lastScraped
	for _, at := range last {
		earliest = min(earliest, at)
	}
	return earliest
}

// unlessRateRose hides the share of an outage's arrivals that the minute before it and the minute after it do not foretell.
func (r *Request) unlessRateRose(run *Run) BlindSpot {
	s, model := run.Scenario, r.service.index
	foretold := 0.0
	for i := range run.Incidents {
		incident := &run.Incidents[i]
		if incident.Model != r.Model || r.End < incident.Start || incident.End < r.Arrival || (!incident.Kind.StopsEngine() && incident.Kind != ScaleToZero) {
			continue
		}
		if r.service.world.facts.behindAgent && r.Arrival <= incident.Start+agentKeepsGauges+s.Scraping.Interval {
			return AgentRepeats
		}
		if incident.Kind == Replacement && 2*(incident.End-incident.Start) <= 5*s.Scraping.Interval {
			return ShortHandover
		}
		if incident.Kind == Replacement && slices.ContainsFunc(run.Incidents, func(stop Incident) bool {
			isStop := stop.Kind == CollectorRestart || stop.Kind == CollectorRestartInScrape
			return isStop && stop.Start-2*s.Scraping.Interval <= incident.Start && incident.Start <= stop.End+2*s.Scraping.Interval
		}) {
			return WentUnwatched
		}
		if _, known := run.foretold[incident]; !known {
			run.foretold[incident] = max(run.visibleRate(r, incident.Start-time.Minute), run.visibleRate(r, incident.End))
		}
		foretold = max(foretold, run.foretold[incident])
	}
	// Multiples of the golden ratio spread evenly over the interval from 0 to 1.
	_, place := math.Modf(float64(r.Call) * math.Phi)
	if place*s.rateAt(model, r.Arrival) > foretold {
		return RateRoseInOutage
	}
	return Visible
}

// visibleRate is that of the requests for the same model which show, in the minute that begins at from.
func (run *Run) visibleRate(like *Request, from time.Duration) float64 {
	var all, visible float64
	for _, r := range run.Requests {
		if r.Model != like.Model || r.Arrival < from || r.Arrival >= from+time.Minute {
			continue
		}
		if all++; r.BlindSpot != SilentHang && r.BlindSpot != UncountedLeaver {
			visible++
		}
	}
	return run.Scenario.meanRate(like.service.index, from) * visible / max(1, all)
}

// meanRate is over the minute that begins at from.
func (s Scenario) meanRate(model int, from time.Duration) (mean float64) {
	for at := from; at < from+time.Minute; at += time.Second {
		mean += s.rateAt(model, at) / time.Minute.Seconds()
	}
	return mean
}
