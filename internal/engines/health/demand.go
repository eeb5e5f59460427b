package health

import "github.com/otelcol-slo/otelcol-slo/internal/stored"

// minArrivals is less than one request, however the cells' edges cut it.
const minArrivals = 0.25

// withdrawIfAllCounted takes it that nobody was turned away, if the requests counted are within chance of the mean.
func (g *Group) withdrawIfAllCounted(o *stored.Outage, at int64, mean float64) {
	if o.Arrived >= mean-(o.Expected-mean) {
		g.withdrawEstimate(o, at)
	}
}

// withdrawEstimate takes back an outage's estimate.
func (g *Group) withdrawEstimate(o *stored.Outage, at int64) {
	o.Rate = 0
	o.Arrived = max(o.Arrived, o.Expected)
	g.countDemand(o, at, o.Expected)
}

// newOutage opens an outage at the rate of the traffic before it.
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
	if last := len(g.outages) - 1; last >= 0 && g.outages[last].Rate > o.Rate { // In a crash loop, the time between says little.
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

// CloseOutages makes the losses final of those that ended by a time. They rise if the traffic after was higher.
func (g *Group) CloseOutages(endedBy int64) {
	for len(g.outages) > 0 && g.outages[0].End != 0 && g.outages[0].End <= endedBy {
		o := &g.outages[0]
		if after := (stretch{o.End, min(o.End+shortWindow, g.countedUntil)}); !isIdle(o) && after.to-after.from >= shortWindow/2 {
			g.raiseRate(o, after)
			g.countDemand(o, o.End, withMargin(o.Rate*stretch{o.Start, o.End}.seconds(), o.Sample))
		}
		g.outages = g.outages[1:]
	}
}

func isIdle(o *stored.Outage) bool { return o.Rate == 0 }

// AddStall takes a spell in which one engine was stalled while others served.
// Frozen gauges hide what it was sent, so it is taken to have been sent as many as each of its peers.
func (g *Group) AddStall(s Spell) {
	peers := g.traffic.sum(g.traffic.before(g.countedUntil, shortWindow))
	if peers.Serving > 0 {
		g.peerRate = max(g.peerRate, peers.ArrivedServed/peers.Serving)
		g.hidden.Sample = max(g.hidden.Sample, peers.ArrivedServed)
	}
	g.hidden.Rate += g.peerRate * stretch{s.From, s.To}.seconds()
	g.hidden.Arrived += s.Arrived
	g.countDemand(&g.hidden, s.To, withMargin(g.hidden.Rate, g.hidden.Sample))
	if s.Recovered {
		g.withdrawIfAllCounted(&g.hidden, s.To, g.hidden.Rate)
	}
}

// EndStall ends such a time.
func (g *Group) EndStall() { g.hidden, g.peerRate = stored.Outage{}, 0 }
