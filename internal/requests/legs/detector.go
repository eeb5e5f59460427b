package legs

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// maxSightings is how many requests of each kind are remembered. One pair is enough, so most may be overwritten.
	maxSightings = 4096
	// answersPerRound is how many longer answers are looked at between two flushes. The rest cost nothing.
	answersPerRound = 256
	// maxPairGap is the gap within which one request is taken to follow from another.
	maxPairGap = int64(time.Second)
	// doubtLifetime is how long a pair casts doubt: the longest default window.
	doubtLifetime = time.Hour
)

// Sighting is what the detector keeps of an engine's request.
type Sighting struct {
	ID       dedupe.Fingerprint
	Engine   uint64
	Policies selector.PolicySet
	// Key and Value are an attribute that would select the engine.
	Key, Value string

	promptTokens float64
	handOver     int64
	reused       bool
}

// Detector notices legs that nothing joins: a request of one token, and a longer one with the same id and
// prompt that another engine starts as the first ends. It is safe for concurrent use.
type Detector struct {
	// Thorough looks at every request, for input that has no flushes.
	Thorough bool
	answers  atomic.Int32

	mu                sync.Mutex
	prefills, decodes []Sighting
	policies          selector.PolicySet
	last              time.Time
}

// Wants reports whether to pass the request to See.
func (d *Detector) Wants(r *source.Request) bool {
	return r.OutputTokens == 1 || ((d.answers.Load() < answersPerRound || d.Thorough) && r.OutputTokens > 1 && d.spend())
}

// spend uses up one of the round's longer answers.
func (d *Detector) spend() bool { return d.Thorough || d.answers.Add(1) <= answersPerRound }

// NextRound renews the number of longer answers to look at.
func (d *Detector) NextRound() { d.answers.Store(0) }

// See returns the prefill leg, if the request completes a pair.
func (d *Detector) See(r *source.Request, s Sighting, now time.Time) (prefill Sighting, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.prefills == nil {
		d.prefills, d.decodes = make([]Sighting, maxSightings), make([]Sighting, maxSightings)
	}
	first, second := &d.prefills[s.ID%maxSightings], &d.decodes[s.ID%maxSightings]
	own := second
	s.promptTokens, s.handOver = r.InputTokens, r.Start
	if r.OutputTokens == 1 {
		own, s.handOver = first, r.End
	}
	s.reused = own.ID == s.ID && (own.reused || own.Engine != s.Engine || distance(own.handOver, s.handOver) > maxPairGap)
	*own = s
	if !arePair(first, second) {
		return Sighting{}, false
	}
	d.policies |= first.Policies | second.Policies
	d.last = now
	return *first, true
}

func arePair(prefill, decode *Sighting) bool {
	return prefill.ID == decode.ID && !prefill.reused && !decode.reused &&
		prefill.Engine != decode.Engine &&
		prefill.promptTokens == decode.promptTokens &&
		distance(prefill.handOver, decode.handOver) <= maxPairGap
}

// Policies returns those that have lately taken a leg for a whole request.
func (d *Detector) Policies(now time.Time) selector.PolicySet {
	d.mu.Lock()
	defer d.mu.Unlock()
	if now.Sub(d.last) > doubtLifetime {
		return 0
	}
	return d.policies
}
