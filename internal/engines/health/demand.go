package health

import "github.com/otelcol-slo/otelcol-slo/internal/stored"

// minArrivals separates no request from one request, of which a window may hold only a fraction.
const minArrivals = 0.25

// withdrawIfAllCounted concludes that nobody was turned away, if the arrivals that were counted are within chance of the mean.
func (g *Group) withdrawIfAllCounted(o *stored.Outage, at int64, mean float64) {
	if margin := o.Expected - mean; o.Arrived >= mean-margin {
		g.withdrawEstimate(o, at)
	}
}

// withdrawEstimate counts all the requests that an outage was expected to turn away as found.
func (g *Group) withdrawEstimate(o *stored.Outage, at int64) {
	o.Rate = 0
	o.Arrived = max(o.Arrived, o.Expected)
	g.countDemand(o, at, o.Expected)
}

// newOutage opens an outage at the highest rate of the traffic before it.
func (g *Group) newOutage(start int64) stored.Outage {
	o := stored.Outage{Start: start}
	endOfCell := start - start%cell + cell
	if g.traffic.sum(stretch{start - LongWindow - cell, endOfCell}).Arrived > minArrivals {
		// An engine that hung did so at some time in its last step with work, which then shows too few requests.
		for _, end := range []int64{start, start - g.Interval} {
			g.raiseRate(&o, g.traffic.before(end, LongWindow))
			g.raiseRate(&o, g.traffic.before(end, shortWindow))
		}
		if isIdle(&o) { // Its only requests may have come after the last whole cell.
			g.raiseRate(&o, stretch{max(start-LongWindow, g.traffic.before(start, shortWindow).to), endOfCell})
		}
	}
	// In a crash loop, the traffic between two outages understates the demand.
	if last := len(g.outages) - 1; last >= 0 && g.outages[last].Rate > o.Rate {
		o.Rate, o.Sample = g.outages[last].Rate, g.outages[last].Sample
	}
	return o
}

func (g *Group) raiseRate(o *stored.Outage, window stretch) {
	raiseRateTo(o, g.traffic.sum(window).Arrived, window)
}

func raiseRateTo(o *stored.Outage, arrived float64, window stretch) {
	const clearlyHigher = 1.01
	if window.from < window.to && arrived > minArrivals && arrived/window.seconds() > clearlyHigher*o.Rate {
		o.Rate, o.Sample = arrived/window.seconds(), arrived
	}
}

// countDemand adds what an outage's estimate and its counted arrivals have gained.
func (g *Group) countDemand(o *stored.Outage, at int64, expected float64) {
	expected = max(o.Expected, expected)
	found := max(o.Found, min(expected, o.Arrived))
	if expected > o.Expected || found > o.Found {
		g.counter.AddDemand(at, expected-o.Expected, found-o.Found)
	}
	o.Expected, o.Found = expected, found
}

// CloseOutages makes final the losses of the outages that ended by a time. The estimate rises if the traffic after one was higher.
func (g *Group) CloseOutages(endedBy int64) {
	for len(g.outages) > 0 && g.outages[0].End != 0 && g.outages[0].End <= endedBy {
		o := &g.outages[0]
		after := stretch{o.End, min(o.End+shortWindow, g.countedUntil)}
		if !isIdle(o) && after.to-after.from >= shortWindow/2 {
			g.raiseRate(o, after)
			g.countDemand(o, o.End, withMargin(o.Rate*stretch{o.Start, o.End}.seconds(), o.Sample))
		}
		g.outages = g.outages[1:]
	}
}

func isIdle(o *stored.Outage) bool { return o.Rate == 0 }

// stall is the estimate for a time in which some engines are stalled and others serve.
type stall struct {
	// Outage keeps what has been counted. Its times and its rate are not used.
	stored.Outage
	// peerRate is the most requests a second that a serving engine has had in that time, or just before.
	peerRate float64
	// sent is the mean number of requests that the stalled engines were sent.
	sent float64
}

// AddStall records a spell in which one engine was stalled while others served.
// Its frozen gauges hide what it was sent, so it is assumed to have been sent as many as each of its peers.
func (g *Group) AddStall(s Spell) {
	st := &g.stall
	peers := g.traffic.sum(g.traffic.before(g.countedUntil, shortWindow))
	if peers.Serving > 0 {
		st.peerRate = max(st.peerRate, peers.ArrivedServed/peers.Serving)
		st.Sample = max(st.Sample, peers.ArrivedServed)
	}
	st.sent += st.peerRate * stretch{s.From, s.To}.seconds()
	st.Arrived += s.Arrived
	g.countDemand(&st.Outage, s.To, withMargin(st.sent, st.Sample))
	if s.Recovered {
		g.withdrawIfAllCounted(&st.Outage, s.To, st.sent)
	}
}

// EndStall records that no engine is stalled any more.
func (g *Group) EndStall() { g.stall = stall{} }
