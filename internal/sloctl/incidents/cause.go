package incidents

import (
	"cmp"
	"math"
	"slices"
)

const (
	// leastRise is the least rise in traffic or in lengths that is worth blaming.
	leastRise = 1.2
	// slowerPace is the least rise in the time for a token that is worth blaming.
	slowerPace = 1.5
	// steepestSlowdown is an exponent: near its capacity, a healthy engine with x times the work may take x^6 times as long for a token.
	steepestSlowdown = 6
	// mostMisses is the share of a spell's misses that something must have to be its cause.
	mostMisses = 0.75
	// outweighs is an exponent: the cause's factor must be at least the square of any other change's.
	outweighs = 2
)

// explain finds the cause of a spell. It may ask for a length of the calm before it.
func (i *Incident) explain(spell []*cell, calm func(length int64) []*cell) {
	all := sumOf(spell)
	i.Evidence = Evidence{
		OutageSeconds: all[outageSeconds], ErrorShare: (all[failed] + all[refused]) / max(1, all.misses()),
		Queue: peakOf(spell, waitingSeconds), FullCache: all[fullCacheSeconds] > 0, Preemptions: all[preemptions], Undecided: all.doubts(),
	}
	e := &i.Evidence
	for _, p := range partsOf(spell) {
		e.StalledSeconds = max(e.StalledSeconds, p.stalledSeconds)
	}
	switch stop := firstStop(spell); {
	case stop < 0 && all[killed] >= mostMisses*all.cost():
		e.Died = namesOf(spell, func(_ replica, p part) bool { return p.killed > 0 })
		i.Cause, i.Replicas = OneReplica, e.Died
	case stop < 0, sumOf(spell[:stop]).cost() >= mostMisses*all.cost(): // A stop that ends an overload is not its cause.
		i.explainByCalm(spell, calm)
	case e.StalledSeconds > 0:
		i.Cause = Stall
		i.Replicas = namesOf(spell, func(_ replica, p part) bool { return p.stalledSeconds > 0 })
	default:
		i.Cause = Outage
		i.Replicas = namesOf(append(calm(lull), spell[:stop]...), func(_ replica, p part) bool { return p.requests > 0 })
	}
}

func (i *Incident) explainByCalm(spell []*cell, calm func(length int64) []*cell) {
	e := &i.Evidence
	e.Slow = e.findSlow(spell)
	e.compare(calm(nearCalm), spell)
	e.findFrozen(calm(nearCalm), spell)
	if len(e.changes()) == 0 && e.keptUp() {
		far := *e
		if far.compare(calm(farCalm), spell); far.cause() == MoreTraffic {
			*e = far
		}
	}
	switch i.Cause = e.cause(); {
	case i.Cause == Stall:
		i.Replicas = namesOf(spell, func(r replica, _ part) bool { return !r.bySpans })
	case i.Cause != OneReplica:
		i.Replicas = namesOf(spell, func(_ replica, p part) bool { return p.misses >= 1 })
	case len(e.Slow) > 0:
		i.Replicas = e.Slow
	default:
		i.Replicas = e.Gone
	}
}

// candidate is something that changed, and the factor by which it added to the load or took from the capacity.
type candidate struct {
	cause  Cause
	factor float64
}

// changes returns what changed, the most first.
func (e *Evidence) changes() (found []candidate) {
	if e.Traffic.rose(leastRise) {
		found = append(found, candidate{MoreTraffic, e.Traffic.ratio()})
	}
	if e.Prompts.rose(leastRise) || e.Answers.rose(leastRise) {
		found = append(found, candidate{LongerRequests, max(e.Prompts.ratio(), e.Answers.ratio())})
	}
	switch {
	case len(e.Slow) > 0: // The fleet's pace has the slow replica's in it, and understates it.
		found = append(found, candidate{OneReplica, max(slowerPace, e.Pace.ratio())})
	case e.isSlower():
		found = append(found, candidate{SlowerEngine, e.Pace.ratio()})
	}
	switch {
	case len(e.Gone) > 0:
		found = append(found, candidate{OneReplica, 1 / e.Engines.ratio()})
	case e.lostEngines() > 0:
		found = append(found, candidate{Unknown, 1 / e.Engines.ratio()})
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.factor, a.factor) })
	return found
}

// cause is the change that outweighs all others.
func (e *Evidence) cause() Cause {
	if e.isStarved() { // The few requests that ran say nothing of lengths or pace.
		return Stall
	}
	if len(e.Frozen) > 0 { // What it was sent meanwhile shows all at once, as a surge would.
		return Unknown
	}
	found := e.changes()
	if len(found) == 0 || (len(found) > 1 && found[0].factor < math.Pow(found[1].factor, outweighs)) {
		return Unknown
	}
	return found[0].cause
}

// isSlower tells that tokens took longer than the work that each engine did can account for. Any engine slows as its batch grows.
func (e *Evidence) isSlower() bool {
	workPerEngine := e.Work.ratio() / e.Engines.ratio()
	return e.Pace.rose(max(slowerPace, math.Pow(workPerEngine, steepestSlowdown)))
}

// keptUp tells that the engines did no less work than before, as when a slow rise in traffic reaches their capacity.
func (e *Evidence) keptUp() bool {
	return e.Work.known() && e.Work.ratio() >= 1 && e.ErrorShare < mostMisses
}

func (e *Evidence) lostEngines() float64 { return math.Round(e.Engines.Calm - e.Engines.Spell) }
