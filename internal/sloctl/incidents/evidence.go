package incidents

import (
	"math"
	"time"
)

const (
	// beyondChance is in standard deviations.
	beyondChance = 3
	// shortestCalm is more than one usual scrape. Less may be only the start of the load.
	shortestCalm = 20 * time.Second
	// nearPeak is the share of its peak load down to which a spell is still being driven, and not yet draining.
	nearPeak = 0.8
)

// Evidence is the figures that a cause rests on.
type Evidence struct {
	// OutageSeconds is how long no engine served, and StalledSeconds how long the worst was stalled.
	OutageSeconds, StalledSeconds float64
	// StarvedSeconds is how long requests waited at the start, while the engines began none and did little else.
	StarvedSeconds float64
	// Unserved is an estimate of the requests that were killed or turned away.
	Unserved float64
	// Undecided is the requests of which the telemetry cannot tell whether they missed.
	Undecided float64
	// Frozen are the replicas that showed requests and made no token for up to FrozenSeconds, with no proof of a stall.
	Frozen        []string
	FrozenSeconds float64
	// Died are the replicas that stopped with requests in them, where those are most of the cost.
	Died []string
	// Slow are the replicas that missed more than their peers, and Gone those that no longer took requests.
	Slow, Gone []string
	// MissedShare is of the requests of the slow replicas, and PeersMissedShare of all others.
	MissedShare, PeersMissedShare float64
	// ErrorShare is the share of the misses that failed or were refused.
	ErrorShare float64
	// Traffic is in requests a second, Prompts and Answers in tokens a request, and Pace in seconds a token.
	Traffic, Prompts, Answers, Pace Change
	// Engines is how many there were, and Work the tokens that each got through in a second.
	Engines, Work Change
	// Queue is the most requests that waited.
	Queue       float64
	FullCache   bool
	Preemptions float64
	// FinishedOnly tells that the figures lack the requests whose clients left.
	FinishedOnly bool
}

// Change is a figure in the calm and in the spell. Both are 0 if either is unknown.
type Change struct {
	Calm, Spell float64
	// noise is the standard deviation of the log of their ratio.
	noise float64
}

// newChange takes how many requests each figure was measured on. Counts, lengths and times all scatter by about their own size.
func newChange(calm, spell, inCalm, inSpell float64) Change {
	if ratio := spell / calm; !(calm > 0 && ratio > 0 && inCalm > 0 && inSpell > 0) || math.IsInf(ratio, 0) {
		return Change{}
	}
	return Change{calm, spell, math.Sqrt(1/inCalm + 1/inSpell)}
}

func (c Change) known() bool { return c.Calm > 0 }

// ratio is 1 if unknown.
func (c Change) ratio() float64 {
	if !c.known() {
		return 1
	}
	return c.Spell / c.Calm
}

// rose tells that it grew by at least a factor, and by more than chance.
func (c Change) rose(factor float64) bool {
	return c.ratio() >= factor && math.Log(c.ratio()) > beyondChance*c.noise
}

func (c Change) fell(factor float64) bool { return Change{c.Spell, c.Calm, c.noise}.rose(factor) }

// compare sets a spell against the calm. Rates are of the time until the spell began to drain, when its cause may be over.
// Lengths are of all of it, since an answer's tokens come after its start.
func (e *Evidence) compare(calm, spell []*cell) {
	driven, peak := spell, peakOf(spell, heldSeconds)
	for driven[len(driven)-1].level(heldSeconds) < nearPeak*peak {
		driven = driven[:len(driven)-1]
	}
	if busySeconds(calm) < shortestCalm.Seconds() {
		return
	}
	before, during, whole := sumOf(calm), sumOf(driven), sumOf(spell)
	length := func(m measure) Change {
		return newChange(before[m]/before[begun], whole[m]/whole[begun], before[begun], whole[begun])
	}
	calmSeconds, drivenSeconds := busySeconds(calm), busySeconds(driven)
	rate := func(m measure) Change {
		return newChange(before[m]/calmSeconds, during[m]/drivenSeconds, before[arrived], during[arrived])
	}
	e.StarvedSeconds = starvedSeconds(spell, before[outputTokens]/calmSeconds)
	e.Traffic = rate(arrived)
	e.Prompts = length(promptTokens)
	e.Answers = length(outputTokens)
	e.Pace = newChange(
		before[runningSeconds]/before[outputTokens], during[runningSeconds]/during[outputTokens], before.runningSamples(), during.runningSamples())
	e.Engines = Change{Calm: enginesIn(calm), Spell: enginesIn(driven)}
	e.Gone = e.findGone(calm, driven)
	e.Work = rate(outputTokens)
	if prompts := rate(promptTokens); prompts.ratio() > e.Work.ratio() {
		e.Work = prompts
	}
}

// enginesIn is the mean number of engines that were scraped; 0 without scrapes.
func enginesIn(cells []*cell) float64 {
	var seconds float64
	for _, c := range cells {
		if c.sums[engineSeconds] > 0 {
			seconds += c.seconds()
		}
	}
	return sumOf(cells)[engineSeconds] / max(1, seconds)
}
