package enginemetrics

import (
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// leavers tells which of the clients that left were driven away. No metric says so of any one request. So each
// test gives a floor, by how many of them can have been served well, and the greatest floor counts.
type leavers struct {
	started bool
	// at is the last scrape. queued tells whether requests waited then, and at the scrape before.
	at     int64
	queued [2]bool
	// withToken is at least the requests that have a first token, and have neither ended nor been counted as left.
	// excess is how far that was above the requests in the engines at the last scrape.
	withToken, excess float64
	byPolicy          map[int]*policyLeavers
}

type policyLeavers struct {
	// timely is the part of withToken whose first token may have been within the limit.
	timely float64
	// overstayed is requests seen to stay past the e2e limit, whose count as abandoned waits for the next scrape.
	overstayed float64
}

// departures is the requests abandoned in one step.
type departures struct {
	*step
	at    int64
	count float64
	// hadToken is how many of them certainly had a first token, and unconfirmed how many more may be counted next time.
	hadToken, unconfirmed float64
	running, waiting      float64
	// startedWith is how many had a first token before the step. Only the first step needs it.
	startedWith float64
	// prompt tells that they were counted as they left, and frozen that no token has come since before the step.
	prompt, frozen bool
}

func (l *leavers) resume(withToken float64) {
	*l = leavers{started: true, withToken: withToken, byPolicy: map[int]*policyLeavers{}}
}

// drivenAway returns the floor for each of the policies, by their positions.
func (l *leavers) drivenAway(d departures, policies []config.CompiledPolicy, taken selector.PolicySet) map[int]float64 {
	if !l.started || d.restarted {
		if l.resume(0); !d.restarted {
			l.withToken = d.startedWith
		}
	}
	if d.at == l.at { // A late piece of the same scrape.
		d.prompt = false
	} else {
		l.at, l.queued = d.at, [2]bool{d.waiting > 0, l.queued[0]}
	}
	queueing, before := l.queued[0] || l.queued[1], l.withToken
	forAll := l.beforeFirstToken(d, queueing)
	if d.frozen {
		forAll = d.count
	}
	floors := map[int]float64{}
	for i := range taken.All() {
		if l.byPolicy[i] == nil {
			l.byPolicy[i] = &policyLeavers{timely: before}
		}
		floors[i] = forAll
		for _, c := range policies[i].Criteria {
			switch {
			case c.Scales(): // Any one request's limit may have been higher.
			case c.Key == policy.ServerTTFT:
				floors[i] = max(floors[i], l.byPolicy[i].lateFirstToken(d, c.MaxMS/1000, l.withToken))
			case c.Key == policy.ServerE2E:
				floors[i] = max(floors[i], l.byPolicy[i].stayedPast(d, c.MaxMS/1000, queueing))
			}
		}
	}
	return floors
}

// beforeFirstToken counts the requests that the first tokens cannot account for.
func (l *leavers) beforeFirstToken(d departures, queueing bool) float64 {
	if len(d.ttft) == 0 && d.served() > 0 { // There is no TTFT histogram.
		l.withToken += d.served() + d.count
	}
	l.withToken += d.sums[source.TTFT] - d.served()
	available := l.withToken
	if queueing { // Those that still run have not left. The few that are in prefill would make a stop button look worse, so only now.
		available -= d.running
	}
	hadToken := min(d.count, max(available, d.hadToken, 0))
	l.withToken = max(0, l.withToken-hadToken)
	if d.prompt {
		// A call with two choices leaves two first tokens behind. What outlasts a scrape must not hide a later surge.
		excess := max(0, l.withToken-d.running-d.waiting-d.unconfirmed)
		stale := min(excess, l.excess)
		l.withToken, l.excess = l.withToken-stale, excess-stale
	}
	return d.count - hadToken
}

// lateFirstToken counts the requests that the timely first tokens cannot account for.
func (p *policyLeavers) lateFirstToken(d departures, limit, withToken float64) float64 {
	if len(d.ttft) == 0 && d.served() > 0 {
		return 0
	}
	tokens, finishedWithin := splitAll(d.ttft, limit), max(0, splitAll(d.e2e, limit).pass-d.aborted())
	available := max(0, p.timely+tokens.pass+tokens.unknown-finishedWithin)
	timely := min(d.count, available)
	p.timely = min(available-timely, withToken)
	return d.count - timely
}

// stayedPast counts the long requests that the finished ones cannot account for. While requests
// queue, one that stayed into the bucket that the limit cuts counts too.
func (p *policyLeavers) stayedPast(d departures, limit float64, queueing bool) float64 {
	longer := func(threshold float64) float64 {
		ended := splitAll(d.e2e, threshold)
		byHTTP := splitAll(d.durations, threshold).fail - d.sums[source.ServerErrors] - ended.fail - ended.unknown
		return max(0, byHTTP, ended.fail-d.served())
	}
	threshold := limit
	for _, histograms := range [][]histogram{d.e2e, d.durations} {
		if cut := splitAll(histograms, limit).cut; queueing && cut != nil {
			threshold = min(threshold, cut.lower)
		}
	}
	seen := p.overstayed + max(longer(limit), longer(max(0, threshold)))
	count := min(d.count, seen)
	p.overstayed = min(seen-count, d.unconfirmed)
	return count
}
