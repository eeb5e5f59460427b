package collector

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

type criterionOfPolicy struct{ policy, criterion int }

// frame gathers every figure as of now.
func (c *core) frame(ctx context.Context, now time.Time) *emit.Frame {
	// Prometheus keeps milliseconds, and refuses two values at one time.
	at := now.Round(0)
	if earliest := c.lastFlush.Add(time.Millisecond); at.Before(earliest) {
		at = earliest
	}
	c.lastFlush = at
	frame := emit.NewFrame(at)
	requests := c.requests.Report(now, c.delivered(c.requestSchemas))
	engines := c.engines.Report(now, c.delivered(c.engineSchemas))
	requestsOf, enginesOf := c.byPolicy(requests), c.byPolicy(engines)
	for i, cp := range c.policies {
		frame.AddPolicy(cp.Policy)
		for _, report := range requestsOf[i] {
			frame.AddRequests(cp.Policy, c.requestSchemas[i], report)
			c.warnIfUnmeasurable(report)
		}
		for _, report := range enginesOf[i] {
			frame.AddEngines(cp.Policy, c.engineSchemas[i], report)
		}
		frame.AddOffered(cp.Policy, requestsOf[i], enginesOf[i])
	}
	for _, load := range c.scrapes.Loads(now, c.cfg.CardinalityLimit) {
		frame.AddLoad(load)
	}
	for id, engines := range c.scrapes.Breaches(now, c.cfg.CardinalityLimit) {
		frame.AddBreaches(c.policies[id.Policy].Policy, id.Group, engines)
	}
	c.settings.Instruments.Groups.Record(ctx, int64(len(requests)))
	return frame
}

func (c *core) byPolicy(reports []tally.Report) [][]*tally.Report {
	lists := make([][]*tally.Report, len(c.policies))
	for i, report := range reports {
		lists[report.Policy] = append(lists[report.Policy], &reports[i])
	}
	return lists
}

func (c *core) warnIfUnmeasurable(report *tally.Report) {
	p := c.policies[report.Policy].Policy
	columns := tally.RequestColumns{Policy: p}
	for _, w := range report.Windows {
		criterion, found := tally.Requests{Columns: columns, Counts: w.Counts}.Unmeasurable()
		key := criterionOfPolicy{report.Policy, criterion}
		if !found || c.warnedUnmeasurable[key] {
			continue
		}
		c.warnedUnmeasurable[key] = true
		c.logger.Warn("A group is unmeasurable: a criterion is unknown for all its requests, so lower attainment, lower goodput and upper burn rate are withheld",
			zap.String("policy", p.Name),
			zap.Stringer("criterion", p.Criteria[criterion].Key),
			zap.Stringer("reason", tally.Requests{Columns: columns, Counts: report.Totals}.CommonestReason(criterion)))
	}
}
