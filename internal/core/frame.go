package core

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/emit"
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
	for _, rule := range c.rules {
		frame.AddPolicy(rule.Policy)
	}
	requests := c.requests.Report(now, c.delivered(c.requestLedgers))
	for i := range requests {
		report := &requests[i]
		frame.AddRequests(c.rules[report.Policy].Policy, c.requestLedgers[report.Policy], report)
		c.warnIfUnmeasurable(report)
	}
	c.settings.Instruments.Groups.Record(ctx, int64(len(requests)))
	return frame
}

func (c *core) warnIfUnmeasurable(report *tally.Report) {
	p := c.rules[report.Policy].Policy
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
