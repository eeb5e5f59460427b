package health

import (
	"math"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// maxPieces bounds the counts for one long stretch of time.
	maxPieces = 256
	// maxStretches bounds what waits for a group's slowest engine.
	maxStretches = 1024
)

// Leg is an engine's part in a request.
type Leg uint8

// The legs. A group serves only while each leg that it has does.
const (
	WholeOrDecode Leg = iota
	Prefill
	NumLegs
)

// Counter receives a group's counts, with the time that they belong to.
type Counter interface {
	// AddTime adds seconds for which the engines were followed, and those of them in which none served.
	AddTime(at int64, followed, outage float64)
	// AddDemand adds requests that were likely sent to engines that did not serve, and those of them that were counted after all.
	AddDemand(at int64, expected, found float64)
}

// Group gathers when the engines of a group served. They are scraped at different times,
// so a moment is counted only once it is known for all of them.
type Group struct {
	// Interval is the time between two scrapes of its engines.
	Interval int64
	// MaxStep, if set, is the most time that one CountUntil counts. A longer step is a leap of the senders' clock, and is skipped.
	MaxStep int64

	counter      Counter
	served       [NumLegs]stretches
	countedUntil int64
	// needsPrefill is true if it has engines that only prefill. prefillUntil is the end of their last spell.
	needsPrefill bool
	prefillUntil int64
	// restored is true from a restore until time is first counted. Nothing watched the engines during the stop.
	restored bool
	traffic  traffic
	// arrivedUnserved is the requests seen at engines that did not serve, since countedUntil.
	arrivedUnserved float64
	// recovered is true if one of those spells was Recovered.
	recovered bool
	// outages are those whose losses are not yet final. Only the last may still go on.
	outages []stored.Outage
	stall   stall
}

// NewGroup returns one whose first engine was first seen at that time.
func NewGroup(at int64, counter Counter) *Group {
	return &Group{counter: counter, countedUntil: at, traffic: traffic{}}
}

// AddSpell records a spell of one of the group's engines.
func (g *Group) AddSpell(leg Leg, s Spell) {
	if !s.Served && leg == WholeOrDecode {
		g.arrivedUnserved += s.Arrived
		g.recovered = g.recovered || s.Recovered
	}
	if leg == Prefill {
		g.needsPrefill, g.prefillUntil = true, max(g.prefillUntil, s.To)
	}
	if from := max(s.From, g.countedUntil); s.Served && from < s.To {
		g.served[leg].add(stretch{from, s.To})
	}
	if len(g.served[leg]) > maxStretches {
		g.CountUntil(g.served[leg][maxStretches/2].to)
	}
}

// Join records the first scrape of an engine. born is its birth time, or 0. Scrapes do not show just when
// its predecessor went, so the time between the two is an outage only if it is longer than scraping explains.
func (g *Group) Join(leg Leg, at, born int64, hasWorked bool) {
	lastServed := g.lastServed(leg)
	// An engine that is much older than its first scrape was serving all along, undiscovered.
	isOld := born != 0 && at-born > max(scrape.MaxNewbornAge, 2*g.Interval)
	if o := g.openOutage(); o != nil {
		// A newborn is counted from zero, so if it took over at once, only its discovery was late.
		tookOver := born != 0 && !isOld && hasWorked && born <= o.Start+g.Interval && !g.needsPrefill
		if tookOver {
			g.withdrawEstimate(o, g.countedUntil)
		}
		if tookOver || isOld {
			g.AddSpell(leg, Spell{From: born, To: at, Served: true})
		}
		return
	}
	// An idle group that had no engine was scaled to zero, which is no outage.
	if _, scaledToZero := g.OutageIfGone(); scaledToZero {
		for anyLeg := range g.served {
			g.served[anyLeg].add(stretch{g.countedUntil, max(g.countedUntil, at)})
		}
	}
	inTime := born <= lastServed+g.Interval && (born != 0 || !scrape.IsGap(at-lastServed, g.Interval))
	if inTime || isOld || g.restored {
		g.AddSpell(leg, Spell{From: lastServed, To: at, Served: true})
	}
}

// AddArrivals records the requests that came to one engine between two scrapes.
func (g *Group) AddArrivals(leg Leg, from, to int64, count float64, serving bool) {
	if leg == WholeOrDecode {
		g.traffic.add(stretch{from, to}, count, serving)
	}
}

// NotePrefillGone records that no prefill engine is present. If requests still reach the others, the group no longer needs one.
func (g *Group) NotePrefillGone() {
	g.needsPrefill = g.needsPrefill && g.traffic.sum(stretch{g.prefillUntil + shortWindow, math.MaxInt64}).Arrived < 1
}

// NeedsPrefill reports whether its requests have two legs.
func (g *Group) NeedsPrefill() bool { return g.needsPrefill }

// CountUntil counts the time up to a horizon, before which no further spell will come.
func (g *Group) CountUntil(horizon int64) {
	if horizon <= g.countedUntil {
		return
	}
	if g.MaxStep > 0 && horizon-g.countedUntil > g.MaxStep {
		g.countedUntil, g.outages = horizon, nil
	}
	all := stretch{g.countedUntil, horizon}
	gaps := g.served[WholeOrDecode].gaps(all)
	if g.needsPrefill {
		for _, gap := range g.served[Prefill].gaps(all) {
			gaps.add(gap)
		}
	}
	for _, gap := range gaps {
		g.countServed(stretch{g.countedUntil, gap.from})
		g.countOutage(gap)
	}
	g.countServed(stretch{g.countedUntil, horizon})
	for leg := range g.served {
		g.served[leg].dropBefore(horizon)
	}
	g.restored, g.arrivedUnserved, g.recovered = false, 0, false
	g.CloseOutages(horizon - shortWindow)
	g.traffic.dropBefore(horizon - LongWindow - shortWindow)
}

func eachPiece(s stretch, count func(stretch)) {
	length := max(cell, (s.to-s.from)/maxPieces)
	for from := s.from; from < s.to; from += length {
		count(stretch{from, min(s.to, from+length)})
	}
}

func (g *Group) countServed(s stretch) {
	if o := g.openOutage(); o != nil && s.from < s.to {
		o.End = s.from
	}
	eachPiece(s, func(piece stretch) { g.counter.AddTime(piece.to, piece.seconds(), 0) })
	g.countedUntil = s.to
}

func (g *Group) countOutage(s stretch) {
	if g.openOutage() == nil {
		g.outages = append(g.outages, g.newOutage(s.from))
	}
	o := g.openOutage()
	eachPiece(s, func(piece stretch) {
		g.counter.AddTime(piece.to, piece.seconds(), piece.seconds())
		o.Arrived += g.arrivedUnserved * piece.seconds() / s.seconds()
		soFar := stretch{o.Start, piece.to}
		if soFar.to-soFar.from >= shortWindow/2 { // The clients that leave a stalled engine show the rate too.
			raiseRateTo(o, o.Arrived, soFar)
		}
		g.countDemand(o, piece.to, withMargin(o.Rate*soFar.seconds(), o.Sample))
	})
	if g.recovered {
		g.withdrawIfAllCounted(o, s.to, o.Rate*stretch{o.Start, s.to}.seconds())
	}
	g.countedUntil, g.arrivedUnserved = s.to, 0
}

func (g *Group) openOutage() *stored.Outage {
	if last := len(g.outages) - 1; last >= 0 && g.outages[last].End == 0 {
		return &g.outages[last]
	}
	return nil
}

// Outage returns the current outage, or nil.
func (g *Group) Outage() *tally.Outage {
	o := g.openOutage()
	if o == nil {
		return nil
	}
	return &tally.Outage{Start: time.Unix(0, o.Start), Until: time.Unix(0, g.countedUntil), Idle: isIdle(o)}
}

// OutageIfGone returns the start of the outage if no engine is left, and whether the group was idle before it.
func (g *Group) OutageIfGone() (start int64, idle bool) {
	if o := g.openOutage(); o != nil {
		return o.Start, isIdle(o)
	}
	o := g.newOutage(g.LastServed())
	return o.Start, isIdle(&o)
}

// LastServed returns the latest time that is counted, or until which each leg is known to have served.
func (g *Group) LastServed() int64 {
	if g.needsPrefill {
		return min(g.lastServed(WholeOrDecode), g.lastServed(Prefill))
	}
	return g.lastServed(WholeOrDecode)
}

func (g *Group) lastServed(leg Leg) int64 {
	if list := g.served[leg]; len(list) > 0 {
		return list[len(list)-1].to
	}
	return g.countedUntil
}
