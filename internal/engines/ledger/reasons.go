package ledger

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

const (
	// quick is a time in seconds. A client that leaves within it was not kept waiting, unless the TTFT limit is shorter.
	quick = 1.0
	// quickMargin keeps a request that the engine finished just within that time from passing for a client that waited.
	quickMargin = 0.1
)

// Policies are the policies that select some engines. Limits has those of every policy, by position.
type Policies struct {
	Selected selector.PolicySet
	Limits   []Limits
}

// reasons works out how many of the clients that left were driven away. No metric says so of any one request.
// So there are three tests, for no first token, a late first token and a stay past the e2e limit.
// Each counts the leavers that cannot have been served well, and the highest count stands.
type reasons struct {
	// withToken is an upper bound on the requests that have a first token, and have neither ended nor left.
	// excess is how far that was above the requests held at the last scrape.
	withToken, excess float64
	wasQueueing       bool
	byPolicy          map[int]*policyReasons
}

type policyReasons struct {
	// timely is the part of withToken whose first token may have been within the limit.
	timely float64
	// quickUnseen is the clients that left at once, and were assumed to have had a first token.
	// If they had none, that shows only when fewer requests run.
	quickUnseen float64
	// unconfirmed were driven away, if the next scrape confirms that they left.
	unconfirmed float64
}

// leaving is the clients that a step newly shows to have left.
type leaving struct {
	*step
	count float64
	// hadToken is those of them that certainly had a first token.
	hadToken float64
	// countedOnTime is true if all were seen in the step in which they left.
	countedOnTime bool
}

// note must be called for every step, whether or not it has leavers.
func (r *reasons) note(l leaving, policies Policies) {
	switch {
	case l.restarted:
		*r = reasons{byPolicy: r.byPolicy}
	case l.first:
		r.withToken = max(0, l.running-l.firstTokens.Total()+l.served)
	}
	before := r.withToken
	queueing := r.wasQueueing || l.waiting > 0
	r.wasQueueing = l.waiting > 0
	noToken := r.beforeFirstToken(l, queueing)
	if l.tokensStopped {
		noToken = l.count
	}
	for i := range policies.Selected.All() {
		p := r.of(i, before+l.hadToken)
		ttft, e2e := policies.Limits[i][policy.ServerTTFT], policies.Limits[i][policy.ServerE2E]
		if l.restarted {
			p.timely = 0
		}
		unserved := max(noToken, p.lateFirstToken(l, ttft, r.withToken))
		leftQuickly := p.quickUnseen + l.leftWithin(min(quick, ttft))
		p.quickUnseen = min(max(0, leftQuickly-unserved), max(0, l.held-r.withToken))
		unserved -= leftQuickly
		p.unconfirmed += min(l.count, max(0, unserved, l.pastE2ELimit(e2e, queueing)))
	}
}

func (r *reasons) of(policy int, withToken float64) *policyReasons {
	if r.byPolicy == nil {
		r.byPolicy = map[int]*policyReasons{}
	}
	if r.byPolicy[policy] == nil {
		r.byPolicy[policy] = &policyReasons{timely: withToken}
	}
	return r.byPolicy[policy]
}

// drivenAway returns, by policy, how many of count leavers were driven away. Up to waiting more may be counted later.
func (r *reasons) drivenAway(count, waiting float64) map[int]float64 {
	byPolicy := map[int]float64{}
	for i, p := range r.byPolicy {
		byPolicy[i] = min(count, p.unconfirmed)
		p.unconfirmed = min(p.unconfirmed-byPolicy[i], waiting)
	}
	return byPolicy
}

// leftWithin is the most that can have left within a time. It is 0 without the HTTP server's durations.
func (l leaving) leftWithin(seconds float64) float64 {
	if l.responses == nil {
		return 0
	}
	return max(0, l.count-l.leaversAfter(seconds, quickMargin))
}

// beforeFirstToken counts the leavers that the first tokens cannot account for.
func (r *reasons) beforeFirstToken(l leaving, queueing bool) float64 {
	if l.firstTokens == nil { // Without the histogram, any may have had one.
		r.withToken += l.served + l.count
	}
	r.withToken += l.firstTokens.Total() - l.served
	available := r.withToken
	// The first tokens of running requests are not the leavers'. But a running request may be in prefill and have none,
	// which would turn a stop button into a miss. So they are taken off only while first tokens are slow or absent.
	if tokens := l.firstTokens.Split(quick); queueing && (tokens.Fail > 0 || l.firstTokens.Total() == 0) {
		available -= l.running
	}
	hadToken := min(l.count, max(available, l.hadToken, 0))
	r.withToken = max(0, r.withToken-hadToken)
	if l.countedOnTime {
		// A call with two choices leaves two first tokens behind. An excess that outlasts a scrape must not hide a later surge.
		excess := max(0, r.withToken-l.held)
		stale := min(excess, r.excess)
		r.withToken -= stale
		r.excess = excess - stale
	}
	return l.count - hadToken
}

// lateFirstToken counts the leavers that the timely first tokens cannot account for.
func (p *policyReasons) lateFirstToken(l leaving, limit, withToken float64) float64 {
	if l.firstTokens == nil || math.IsInf(limit, 1) {
		return 0
	}
	tokens := l.firstTokens.Split(limit)
	finishedWithin := max(0, l.ends.Split(limit).Pass-l.aborted)
	available := max(0, p.timely+tokens.Pass+tokens.Unknown-finishedWithin)
	timely := min(l.count, available)
	p.timely = min(available-timely, withToken)
	return l.count - timely
}

// pastE2ELimit counts the leavers that stayed longer than the e2e limit. Under overload, when requests queue
// and finished ones reach the limit's bucket, a leaver anywhere in that bucket counts too.
func (l leaving) pastE2ELimit(limit float64, queueing bool) float64 {
	if math.IsInf(limit, 1) {
		return 0
	}
	threshold := limit
	ends := l.ends.Split(limit)
	overloaded := queueing && ends.Fail+ends.Unknown > 0
	for _, h := range []histogram.Histogram{l.ends, l.responses} {
		if cut := h.Split(limit).Cut; overloaded && cut != nil {
			threshold = min(threshold, max(0, cut.Lower))
		}
	}
	return max(l.leaversAfter(limit, 0), l.leaversAfter(threshold, 0))
}
