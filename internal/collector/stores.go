package collector

import (
	"fmt"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/offered"
	"github.com/otelcol-slo/otelcol-slo/internal/replicas"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// idleFlushes is how many flushes a group must be idle for, before it gives its place to a busy one.
	idleFlushes = 8
	// minEngineIdle keeps an engine from looking idle between two scrapes.
	minEngineIdle = 5 * time.Minute
)

// store pairs a tally.Store with the counter schema of each of its policies.
type store struct {
	*tally.Store
	schemas []*emit.CounterSchema
}

func (c *core) stores() []store {
	return []store{
		{c.requests.Store, c.requestSchemas},
		{c.engines.Store, c.engineSchemas},
		{c.offered.Store, c.offeredSchemas},
		{c.outages.Store, []*emit.CounterSchema{emit.OutageCounters}},
	}
}

func (c *core) openStores(now time.Time) {
	plans := make([]tally.Plan, len(c.policies))
	for i, cp := range c.policies {
		id := strings.Join(append([]string{cp.Digest()}, c.cfg.Dimensions...), "\x00")
		if cp.Keys().Has(policy.ServerTPOT) {
			cp.Selection += fmt.Sprint(" derive_tpot=", c.cfg.DeriveTPOT)
		}
		plans[i] = tally.Plan{Policy: cp.Policy, ID: id, Selection: cp.Selection, Windows: cp.Windows}
		c.requestSchemas = append(c.requestSchemas, emit.RequestCounters(cp.Policy))
		c.offeredSchemas = append(c.offeredSchemas, emit.OfferedCounters(cp.Policy))
		c.engineSchemas = append(c.engineSchemas, emit.EngineCounters(cp.Policy))
	}
	settings := tally.Settings{
		Lateness: c.cfg.Lateness, MinRateSpan: c.cfg.FlushInterval, MaxGroups: c.cfg.CardinalityLimit,
		// A group's totals show only after zero_hold, and a scraper needs as long again to see them.
		IdleAfter: idleFlushes*c.cfg.FlushInterval + 2*c.cfg.ZeroHold,
	}
	c.requests = tally.NewRequestStore(plans, settings, now)
	settings.IdleAfter = max(settings.IdleAfter, minEngineIdle)
	c.engines = tally.NewEngineStore(plans, settings, now)
	c.scrapes = engines.NewTracker(c.cfg, c.policies, func(id tally.GroupID, counts tally.Engines, at int64) {
		c.engines.Add(id, counts, at, time.Now())
	}, c.logger)
	c.replicas = replicas.NewTable(c.replicaWindows())
	c.scrapes.OnStep = c.replicas.AddScrape
	c.offered = tally.NewOfferedStore(plans, settings, now)
	c.offeredCounter = offered.NewCounter(c.offered, c.cfg)
	c.outages = tally.NewOutageStore(c.cfg.Dimensions, settings, now)
	c.scrapes.OnOutage = func(group selector.Group, seconds float64) { c.outages.Add(group, seconds, time.Now()) }
}
