package engines

import (
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

func (t *Tracker) isFirstTime(topic string) bool {
	first := !t.warned[topic]
	t.warned[topic] = true
	return first
}

func (t *Tracker) warnOnce(message string, fields ...zap.Field) {
	if t.isFirstTime(message) {
		t.logger.Warn(message, fields...)
	}
}

func (t *Tracker) warnFull() {
	t.warnOnce("Too many engines, series or buckets: further engine metrics pass through uncounted. Drop labels that do not name an engine, or add Collectors",
		zap.Int("max_engines", scrape.MaxReporters), zap.Int("max_buckets", scrape.MaxBuckets))
}

func (t *Tracker) warnLimitInBucket(p *policy.Policy, c policy.Criterion, cut *histogram.Bucket) {
	if t.isFirstTime(p.Name + " " + c.Key.String()) {
		t.logger.Warn("A limit falls inside a histogram bucket, whose observations are therefore unknown; move it to one of the bucket's bounds",
			zap.String("policy", p.Name), zap.Stringer("criterion", c.Key), zap.Float64("limit_s", c.MaxMS/1000),
			zap.Float64("bound_below_s", max(0, cut.Lower)), zap.Float64("bound_above_s", cut.Upper))
	}
}
