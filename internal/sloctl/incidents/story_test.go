package incidents

import (
	"cmp"
	"fmt"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

var (
	epoch     = time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	endToEnd  = &policy.Policy{Criteria: []policy.Criterion{{Key: policy.ServerE2E, MaxMS: 10_000}}}
	calmPhase = phase{length: 20 * time.Minute}
)

// phase is a time in which a fleet is steady. Usually each replica has 10 requests a second, of 400 and 100 tokens, at 20 ms a token.
type phase struct {
	length time.Duration
	// These multiply what is usual, if set. served is the share of the requests that the engines get to.
	traffic, prompts, answers, pace, served float64
	// missed is a share of the requests, and missedByFirst stands in for it on the first replica.
	missed, missedByFirst float64
	errors                bool
	waiting, cache        float64
	// absent is how many of the first replicas are not scraped. The others get their traffic.
	absent int
	// idle has no request, outage no engine that serves, and stalled one that hangs.
	idle, outage, stalled bool
	// blocked starts no request, while those that run go on.
	blocked bool
	// frozen makes no token, and is not known to be stalled.
	frozen bool
}

// story is a fleet's phases, in order.
type story struct {
	phases   []phase
	replicas int
	step     time.Duration
	target   float64
	// others is how many more records share the store.
	others int
}

func (s story) record() *Record {
	store := Store{records: s.others}
	record, at := store.NewRecord(cmp.Or(s.target, 0.99)), epoch.UnixNano()
	replicas, step := cmp.Or(s.replicas, 1), cmp.Or(s.step, 5*time.Second)
	names := make([]string, replicas)
	for i := range names {
		names[i] = fmt.Sprint("pod-", i)
	}
	for _, p := range s.phases {
		for end := at + int64(p.length); at < end; {
			from := at
			at = min(end, at+int64(step))
			p.scrape(record, names, from, at)
		}
	}
	return record
}

func (s story) incidents() []Incident {
	return Find(Sources{Spans: new(Store).NewRecord(cmp.Or(s.target, 0.99)), Scrapes: []*Record{s.record()}}).Incidents
}

func (p phase) scrape(record *Record, names []string, from, at int64) {
	seconds := time.Duration(at - from).Seconds()
	rate := 10 * cmp.Or(p.traffic, 1) * float64(len(names)) / float64(len(names)-p.absent)
	if p.idle {
		rate = 0
	}
	if p.outage || p.stalled {
		counts := tally.NewEngines(endToEnd)
		counts.AddTime(seconds, seconds)
		counts.AddDemand(rate*seconds, 0)
		record.AddOutage(counts, at)
		record.AddStep(engines.Step{Name: names[0], From: from, At: at, Counts: counts, Stalled: p.stalled})
		return
	}
	served := rate * seconds * cmp.Or(p.served, 1)
	if p.frozen {
		served, rate = 0, 0
	}
	output := served * 100 * cmp.Or(p.answers, 1)
	begun := served
	if p.blocked {
		begun = 0
	}
	delta := &scrape.Delta{From: from, At: at, Gains: []scrape.Gain{
		{Role: source.TTFT, Counts: histogram.Boundless(begun)},
		{Role: source.PromptTokens, Counts: histogram.Boundless(begun * 400 * cmp.Or(p.prompts, 1))},
		{Role: source.GeneratedTokens, Counts: histogram.Boundless(output)},
	}}
	delta.Levels[source.Running] = scrape.Level{Known: true, Value: output / seconds * 0.02 * cmp.Or(p.pace, 1)}
	delta.Levels[source.Waiting] = scrape.Level{Known: true, Value: p.waiting}
	delta.Levels[source.KVUsage] = scrape.Level{Known: true, Value: p.cache}
	for i := p.absent; i < len(names); i++ {
		missed := served * p.missed
		if i == 0 {
			missed = served * cmp.Or(p.missedByFirst, p.missed)
		}
		counts := tally.NewEngines(endToEnd)
		if p.errors {
			counts.AddResults([tally.NumResults]float64{tally.Finished: served - missed, tally.Rejected: missed}, false)
			counts.AddObservations(0, served-missed, 0, 0)
		} else {
			counts.AddResults([tally.NumResults]float64{tally.Finished: served}, false)
			counts.AddObservations(0, served-missed, missed, 0)
		}
		record.AddWork(engines.Work{Delta: delta, Name: names[i], Arrived: rate * seconds, IsEngine: true})
		record.AddStep(engines.Step{Name: names[i], From: from, At: at, Counts: counts, Held: delta.Held()})
	}
}

// bad is five minutes in which half of the requests miss, unless the phase says otherwise.
func bad(p phase) phase {
	p.length = cmp.Or(p.length, 5*time.Minute)
	if p.missedByFirst == 0 {
		p.missed = cmp.Or(p.missed, 0.5)
	}
	return p
}

// times gives each incident's start and end, from the epoch.
func times(found []Incident) (list []string) {
	for _, i := range found {
		list = append(list, fmt.Sprint(time.Unix(0, i.Start).Sub(epoch), " to ", time.Unix(0, i.End).Sub(epoch)))
	}
	return list
}
