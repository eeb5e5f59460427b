package fleetsim

import "time"

// Event is one thing that reaches the Collector, or happens to it. One field besides At is set.
type Event struct {
	At        time.Duration
	Spans     *SpanBatch
	Scrape    *Delivery
	Collector CollectorChange
}

// CollectorChange is a graceful stop of the Collector, or its next start. No telemetry comes between the two.
type CollectorChange string

// The changes.
const (
	CollectorStops  CollectorChange = "stops"
	CollectorStarts CollectorChange = "starts"
)

// Run is all that happened in a scenario.
type Run struct {
	Scenario Scenario
	// Events are in the order of their times.
	Events []Event
	// Requests are in the order of their ends.
	Requests  []*Request
	Incidents []Incident

	// foretold is the rate that the time around each incident shows.
	foretold map[*Incident]float64
}

// Simulate plays a scenario, and keeps everything.
func Simulate(s Scenario) *Run {
	run := &Run{Scenario: s}
	run.Incidents = Stream(s,
		func(e Event) { run.Events = append(run.Events, e) },
		func(r *Request) { run.Requests = append(run.Requests, r) })
	markBlindSpots(run)
	return run
}

// Stream plays a scenario that is too long to keep. It passes on each event, and each request as it ends.
// What only the end of a run can show is not filled in: a request's HasSpan and its blind spots.
func Stream(s Scenario, onEvent func(Event), onRequest func(*Request)) []Incident {
	w := &world{
		Scenario: s, facts: s.Dialect.facts(), onEvent: onEvent, onRequest: onRequest,
		traffic: newDice(s.Seed, trafficStream), routing: newDice(s.Seed, routingStream), scraping: newDice(s.Seed, scrapingStream),
	}
	for index := range s.Models {
		w.services = append(w.services, newService(w, index))
	}
	for _, f := range s.Faults {
		w.after(f.At, func() { w.inject(f) })
	}
	w.runUntil(s.Length())
	for _, service := range w.services {
		service.settleHeld()
	}
	return w.incidents
}

// world is the state of a run.
type world struct {
	Scenario
	clock
	facts                      facts
	traffic, routing, scraping dice

	services      []*service
	collectorDown bool
	// These count what has been made, to give each its own id.
	pods, processes, calls, spans, series int

	incidents []Incident
	onEvent   func(Event)
	onRequest func(*Request)
}

func (w *world) emit(e Event) {
	e.At = w.now
	w.onEvent(e)
}
