package tally

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Condition is how the engines of one policy's group stood at their last scrapes. Unlike counts, it does not add up over time.
type Condition struct {
	// Overdue is the requests that are still held and already past a limit, and OverdueBy those past each one.
	Overdue   float64
	OverdueBy [policy.NumKeys]float64
	// Stalled names the engines that hold requests and make no tokens.
	Stalled []string
	// MaybeStalled names those that make no tokens, and whose load gauges do not prove whether they hold a request.
	MaybeStalled []string
	// Unscraped names those whose scrapes fail while their spans keep coming.
	Unscraped []string
	// Replicas are the engines that are present.
	Replicas []Replica
	// Outage is the current one; nil if there is none.
	Outage *Outage
	// Silent is true if the scrapes have stopped coming, with no failure or stale marker. LastScrape is when the last one came.
	Silent     bool
	LastScrape time.Time
}

// Outage is time in which no engine of a group serves.
type Outage struct {
	Start, Until time.Time
	// Idle is true if the group had no requests just before, so that nobody is known to be turned away.
	Idle bool
}

// Merge adds the condition of another group.
func (c *Condition) Merge(other Condition) {
	c.Overdue += other.Overdue
	addTo(c.OverdueBy[:], other.OverdueBy[:])
	c.Stalled = slices.Concat(c.Stalled, other.Stalled)
	c.MaybeStalled = slices.Concat(c.MaybeStalled, other.MaybeStalled)
	c.Unscraped = slices.Concat(c.Unscraped, other.Unscraped)
	if c.Outage == nil || (other.Outage != nil && other.Outage.isWorseThan(c.Outage)) {
		c.Outage = other.Outage
	}
	// Keep the group that has been silent longest or, if none is silent, the latest scrape.
	silentLonger := other.Silent && (!c.Silent || other.LastScrape.Before(c.LastScrape))
	if silentLonger || (!c.Silent && other.LastScrape.After(c.LastScrape)) {
		c.Silent, c.LastScrape = other.Silent, other.LastScrape
	}
}

func (o *Outage) isWorseThan(other *Outage) bool {
	if o.Idle != other.Idle {
		return other.Idle
	}
	return o.Start.Before(other.Start)
}
