package collector

import (
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

type criterionOfPolicy struct {
	policy    string
	criterion int
}

func (c *core) warnIfUnmeasurable(p *tally.PolicySnapshot) {
	for i := range p.Requests {
		group := &p.Requests[i]
		for window := range group.Windows {
			requests := p.Figures(group, nil, window).Requests
			criterion, found := requests.Unmeasurable()
			key := criterionOfPolicy{p.Policy.Name, criterion}
			if !found || c.warnedUnmeasurable[key] {
				continue
			}
			c.warnedUnmeasurable[key] = true
			c.logger.Warn("A group is unmeasurable: a criterion is unknown for all its requests, so lower attainment, lower goodput and upper burn rate are withheld",
				zap.String("policy", p.Policy.Name),
				zap.Stringer("criterion", p.Policy.Criteria[criterion].Key),
				zap.Stringer("reason", tally.Requests{Columns: requests.Columns, Counts: group.Totals}.CommonestReason(criterion)))
		}
	}
}

func (c *core) warnOverflow(now time.Time) {
	if now.Sub(c.warnedOverflow) < time.Hour {
		return
	}
	c.warnedOverflow = now
	c.logger.Warn("There are more groups than cardinality_limit, so new ones are counted in the overflow group until an idle one makes room; "+
		"raise the limit, or remove the dimension that has too many values. This is said once an hour",
		zap.Int("cardinality_limit", c.cfg.CardinalityLimit), zap.Strings("dimensions", c.cfg.Dimensions))
}
