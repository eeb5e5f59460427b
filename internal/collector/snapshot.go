package collector

import (
	"context"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// snapshot copies every count as of now. It changes nothing, and may be called at any time.
func (c *core) snapshot(now time.Time) *tally.Snapshot {
	s := &tally.Snapshot{At: now, Loads: c.scrapes.Loads(now, c.cfg.CardinalityLimit), Outages: c.outages.Copy(now)[0]}
	s.Dimensions, s.IgnoreStopped = c.cfg.Dimensions, c.cfg.IgnoreStopped
	s.Blindness = c.blindness(s.Loads, now)
	requests, engines := c.requests.Copy(now), c.engines.Copy(now)
	split := c.intake.SplitLegs(now)
	for i, cp := range c.policies {
		s.Policies = append(s.Policies, tally.PolicySnapshot{
			Policy: cp.Policy, Windows: cp.Windows, Requests: requests[i], Engines: engines[i], SplitLegs: split&selector.Only(i) != 0,
			Breaches: map[selector.Group]float64{}, Conditions: map[selector.Group]tally.Condition{},
		})
	}
	for id, count := range c.scrapes.Breaches(now, c.cfg.CardinalityLimit) {
		s.Policies[id.Policy].Breaches[id.Group] = count
	}
	for id, condition := range c.scrapes.Conditions(now, c.cfg.CardinalityLimit) {
		s.Policies[id.Policy].Conditions[id.Group] = condition
	}
	for i, unselected := range c.scrapes.Unselected(now) {
		s.Policies[i].Unselected = &unselected
	}
	for i := range s.Policies {
		s.Policies[i].Replicas = c.replicas.Describe(i, s.Policies[i].Conditions, c.cfg.IgnoreStopped)
	}
	return s
}

// prepareFlush sweeps the stores, counts the offered requests, logs what has changed, and returns the points to send.
func (c *core) prepareFlush(ctx context.Context, now time.Time, final bool) *emit.Points {
	for _, store := range c.stores() {
		if overflowed := store.Sweep(now, c.delivered(store.schemas)); overflowed {
			c.warnOverflow(now)
		}
	}
	c.replicas.Sweep(now)
	snapshot, groups := c.snapshot(now), 0
	c.offeredCounter.Count(snapshot, final)
	for i, offered := range c.offered.Copy(now) {
		snapshot.Policies[i].Offered = offered
		groups += len(snapshot.Policies[i].Requests)
		c.warnIfUnmeasurable(&snapshot.Policies[i])
	}
	c.settings.Instruments.Groups.Record(ctx, int64(groups))

	// Prometheus keeps milliseconds, and refuses two values at one time.
	at := now.Round(0)
	if earliest := c.lastFlush.Add(time.Millisecond); at.Before(earliest) {
		at = earliest
	}
	c.lastFlush = at
	points := emit.NewPoints(snapshot, at, c.requestSchemas, c.engineSchemas, c.offeredSchemas)
	troubles := snapshot.Troubles(c.cfg.CardinalityLimit)
	points.AddTroubles(troubles)
	c.logTroubles(troubles)
	c.logBlindness(snapshot.Blindness, now)
	return points
}
