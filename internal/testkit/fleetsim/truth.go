package fleetsim

import (
	"slices"
	"time"
)

// Outcome is what became of a request.
type Outcome string

// The outcomes.
const (
	Met Outcome = "met"
	// Slow finished, and broke a limit.
	Slow Outcome = "slow"
	// Failed includes a stop button on an engine that reports it as it does its own errors.
	Failed   Outcome = "failed"
	Rejected Outcome = "rejected"
	// DrivenAway left after a limit was broken, or for want of a token.
	DrivenAway Outcome = "driven away"
	// Overdue is still held when the run ends, and can no longer meet the policy.
	Overdue Outcome = "overdue"
	// Killed was held when its process died.
	Killed Outcome = "killed"
	// TurnedAway found no process to take it.
	TurnedAway Outcome = "turned away"

	// Stopped left of its own accord, with no limit broken.
	Stopped      Outcome = "stopped"
	CallersError Outcome = "caller's error"
	// Held is still held when the run ends, and might yet meet the policy.
	Held Outcome = "held"
)

// IsMiss tells whether the service failed the request. Stopped, CallersError and Held are neither met nor missed.
func (o Outcome) IsMiss() bool { return o != Met && o != Stopped && o != CallersError && o != Held }

// Request is the truth about one choice of one call.
type Request struct {
	Call, Choice int
	// Replica is the last pod that it reached, if any.
	Model, Replica string
	// FirstToken is 0 if the client got none.
	Arrival, FirstToken, End   time.Duration
	PromptTokens, OutputTokens int
	Outcome                    Outcome
	// MissedAt is when a miss became certain.
	MissedAt time.Duration
	// ErrorInStream tells that it was refused, or found bad, inside a 200.
	ErrorInStream bool
	// Background tells that its call was answered at once, and worked on afterwards.
	Background bool

	// HasSpan tells that the span of its answer reached the Collector.
	HasSpan bool
	// BlindSpot says why no telemetry shows its outcome, if none does. BlindSpotInFiles is the same for a recording.
	BlindSpot, BlindSpotInFiles BlindSpot

	service      *service
	wantedTokens int
	unsentSpans  int
	// engine and queued are those of its last leg.
	engine *engine
	queued time.Duration
	// peerServed tells that some engine of that leg was serving then, and so showed the rate of arrivals.
	peerServed bool
}

// LostSpan tells that a span was made for it, and never sent.
func (r *Request) LostSpan() bool { return r.unsentSpans > 0 }

// Incident is a fault as it played out.
type Incident struct {
	Kind       Kind
	Start, End time.Duration
	// Replica is the pod's name, or empty for a fault of no one pod.
	Model, Replica string
	// FirstHarm is the first time in it at which one of the model's requests had certainly missed, or 0.
	FirstHarm time.Duration
	// StaleLoad is how many requests too many the gauges showed at the last scrape, if the incident killed a process.
	StaleLoad float64
	// GaugesProveNothing tells that an engine hung while its gauges looked idle, or as they do when they stick after clients have left.
	GaugesProveNothing bool
}

func (w *world) recordIncident(f Fault, p *pod) {
	incident := Incident{Kind: f.Kind, Start: f.At, End: f.end(w.Scenario), Model: p.Model}
	if f.Kind.hitsOnePod() {
		incident.Replica = p.Name
	}
	if f.Kind == Crash || f.Kind == Replacement {
		for _, e := range p.engines(false) {
			incident.StaleLoad += max(0, e.meters.scrapedGauges.load-e.meters.scrapedGauges.trueLoad)
		}
	}
	if f.Kind == Hang {
		looksIdle := !slices.ContainsFunc(p.engines(f.OneRank), func(e *engine) bool { return e.meters.running.value+e.meters.waiting.value > 0 })
		mayStick := w.facts.gauges == stickOnceAborted && w.Clients.QuickCancels+w.Clients.StopButtons > 0
		incident.GaugesProveNothing = looksIdle || mayStick || w.facts.gauges == atRequestEnd
	}
	if f.Kind == RollingUpdate {
		incident.End = f.At + f.For*time.Duration(len(p.service.pods))
	}
	w.incidents = append(w.incidents, incident)
}

// settle ends a request. Met, Stopped and Held become misses if a limit has been broken.
func (w *world) settle(r *Request, outcome Outcome) {
	r.End = w.now
	brokenAt, broken := w.Policy.brokenAt(r, outcome)
	if broken {
		switch outcome {
		case Met:
			outcome = Slow
		case Stopped:
			outcome = DrivenAway
		case Held:
			outcome = Overdue
		default:
		}
	}
	if outcome == Stopped && w.Dialect.CountsLeaversAsAborts() {
		outcome = Failed
	}
	r.Outcome = outcome
	if outcome.IsMiss() {
		r.MissedAt = brokenAt
		w.noteHarm(r)
	}
	w.onRequest(r)
}

// brokenAt gives the first time at which a request was past a limit, or else its end.
func (p Policy) brokenAt(r *Request, outcome Outcome) (at time.Duration, broken bool) {
	at = r.End
	check := func(deadline, reached time.Duration) {
		if reached > deadline {
			at = min(at, deadline)
			broken = true
		}
	}
	if p.TTFT > 0 && r.FirstToken == 0 {
		check(r.Arrival+p.TTFT, r.End)
	} else if p.TTFT > 0 {
		check(r.Arrival+p.TTFT, r.FirstToken)
	}
	if p.E2E > 0 {
		check(r.Arrival+p.E2E, r.End)
	}
	// Only a whole answer has a TPOT, so a client that stopped it broke no such limit.
	if gaps := max(r.wantedTokens, r.OutputTokens) - 1; p.TPOT > 0 && r.FirstToken > 0 && outcome != Stopped {
		check(r.FirstToken+p.TPOT*time.Duration(gaps), r.End)
	}
	return at, broken
}

func (w *world) noteHarm(r *Request) {
	for i := range w.incidents {
		incident := &w.incidents[i]
		during := incident.Model == r.Model && incident.Start <= r.MissedAt && r.MissedAt <= incident.End
		if during && (incident.FirstHarm == 0 || r.MissedAt < incident.FirstHarm) {
			incident.FirstHarm = r.MissedAt
		}
	}
}

// perOutputToken is TPOT, which engines give as 0 for a single token.
func perOutputToken(decode time.Duration, tokens int) time.Duration {
	if tokens < 2 {
		return 0
	}
	return decode / time.Duration(tokens-1)
}
