package incidents

import (
	"cmp"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/ledger"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/offered"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// fullCache is the use of the KV cache at which a request seldom finds room. A gauge rarely catches it at 1.
const fullCache = 0.95

// Record gathers one policy's spans, or its scrapes, for one group. Spans may come in any order.
type Record struct {
	timeline
	histograms map[string]*offered.Histograms
}

// sampledSeconds is the time between two moments, once each is rounded to a tick.
func sampledSeconds(from, to int64) float64 {
	return time.Duration(toTick(to) - toTick(from)).Seconds()
}

// AddRequest counts a request at its arrival, since the misses of an overload end late. The engine's name may be empty.
func (r *Record) AddRequest(j *tally.Judged, engine string) {
	request, weight := j.Request, j.Request.Weight
	start := cmp.Or(min(request.Start, request.End), request.End)
	s := sums{judged: weight, arrived: weight}
	if j.Judgement.Outcome == judge.Missed {
		s[missed] = weight
	}
	if j.Judgement.Outcome == judge.Unknown {
		s[undecided] = weight
	}
	tpot := request.Values[policy.ServerTPOT]
	if !tpot.Known() {
		tpot = request.Values[policy.ClientTPOT]
	}
	if request.Success == judge.Failed {
		s[failed] = s[missed]
	} else {
		s[begun] = weight
		s[promptTokens] = weight * request.InputTokens
		s[outputTokens] = weight * request.OutputTokens
		if tpot.Known() {
			s.addRunning(1, s[outputTokens]*tpot.MS/1000)
		}
	}
	r.add(start, start, &s, replica{engine, true}, part{requests: weight, misses: s[missed]})

	queue := time.Duration(max(0, float64(request.Phases.Queue)) * float64(time.Millisecond))
	r.addLevel(start, request.End, heldSeconds, weight)
	r.addLevel(start, min(start+int64(queue), request.End), waitingSeconds, weight)
}

func (r *Record) addLevel(from, to int64, m measure, level float64) {
	var s sums
	if s[m] = level * sampledSeconds(from, to); s[m] > 0 {
		r.add(from, to, &s, replica{}, part{})
	}
}

// AddStep takes what one engine's scrape adds to the policy's counts.
func (r *Record) AddStep(step engines.Step) {
	counts := step.Counts
	var s sums
	switch {
	case step.Stalled:
		s[stalledSeconds] = counts.OutageSeconds()
	case counts.OutageSeconds() > 0: // It was down, which does no harm while its peers keep up.
		return
	default:
		outcomes, losses := r.outcomesOf(step), assess.LossesOf(counts)
		s[judged], s[failed] = counts.Ended(), counts.With(tally.EngineFailed)
		s[missed], s[undecided] = outcomes[tally.OfferedMissed], outcomes[tally.OfferedUnknown]
		s[lost], s[vanished], s[refused] = losses.Certain, losses.Unexplained, counts.With(tally.Rejected)
	}
	own := part{requests: s.requests(), misses: s.misses(), stalledSeconds: s[stalledSeconds]}
	if step.Prefill { // It is no peer of the engines that decode.
		own.requests = 0
	}
	r.add(cmp.Or(step.From, step.At), step.At, &s, replica{name: step.Name}, own)
}

func (r *Record) outcomesOf(step engines.Step) (outcomes tally.Outcomes) {
	if step.Prefill { // Its requests end elsewhere, so none here could be charged with a late first token.
		for i := range step.Counts.Columns.Policy.Criteria {
			outcomes[tally.OfferedMissed] = max(outcomes[tally.OfferedMissed], step.Counts.Observations(i, judge.Fail))
		}
		outcomes[tally.OfferedUnknown] = -outcomes[tally.OfferedMissed] // The engine that decodes cannot judge them, and counts them so.
		return outcomes
	}
	if r.histograms[step.Name] == nil {
		if len(r.histograms) == scrape.MaxReporters { // Most are long gone, and the rest carry only a few late first tokens.
			clear(r.histograms)
		}
		r.histograms[step.Name] = &offered.Histograms{}
	}
	return r.histograms[step.Name].Take(step.Counts, step.Held)[0]
}

// AddGateway takes what a gateway's scrape adds. It tells of no replica, and of no work but the requests.
func (r *Record) AddGateway(counts tally.Engines, at int64) {
	from := at
	if len(r.cells) > 0 {
		from = min(at, r.cells[len(r.cells)-1].end)
	}
	r.AddStep(engines.Step{From: from, At: at, Counts: counts})
	r.add(from, at, &sums{arrived: counts.Offered()}, replica{}, part{})
}

// AddOutage takes from a group's counts the time in which no engine served, and what engines that did not serve have lost.
func (r *Record) AddOutage(counts tally.Engines, at int64) {
	s := sums{outageSeconds: counts.OutageSeconds(), unserved: counts.Killed() + counts.UnmetDemand(), killed: counts.Killed()}
	if s[outageSeconds] > 0 || s[unserved] != 0 {
		r.add(at-int64(s[outageSeconds]*float64(time.Second)), at, &s, replica{}, part{})
	}
}

// AddKilled names the replica that held requests which AddOutage counts as killed.
func (r *Record) AddKilled(name string, count float64, at int64) {
	r.add(at, at, &sums{}, replica{name: name}, part{killed: count})
}

// AddWork takes what one engine was sent and did.
func (r *Record) AddWork(w engines.Work) {
	from := max(w.From, min(w.Born, w.At))
	if w.Restarted() && w.AfterGap() { // It would have been scraped if it had served sooner.
		from = max(from, w.At-w.Usual)
	}
	seconds := sampledSeconds(from, w.At)
	s := sums{
		arrived: w.Arrived, preemptions: w.Gained(source.Preemptions),
		heldSeconds: w.Held() * seconds, waitingSeconds: w.Level(source.Waiting) * seconds,
	}
	if w.Level(source.KVUsage) >= fullCache {
		s[fullCacheSeconds] = seconds
	}
	if w.IsEngine {
		s[engineSeconds] = seconds
	}
	if !w.Prefill { // The decode engine counts the same requests again.
		s[begun] = w.Gained(source.TTFT)
		s[promptTokens], s[outputTokens] = w.Gained(source.PromptTokens), w.Gained(source.GeneratedTokens)
		s.addRunning(w.Level(source.Running), seconds)
	}
	var frozen replica
	if w.Held() > 0 && w.Has(source.PromptTokens, source.GeneratedTokens) && !ledger.MadeTokens(w.Delta) {
		frozen.name = w.Name
	}
	r.add(from, w.At, &s, frozen, part{frozenSeconds: seconds})
}
