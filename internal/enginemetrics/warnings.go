package enginemetrics

import (
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// warning identifies something that is said once.
type warning struct {
	topic, policy string
	key           policy.Key
}

func (t *Tracker) firstTime(w warning) bool {
	first := !t.warned[w]
	t.warned[w] = true
	return first
}

func (t *Tracker) warnFull() {
	if t.firstTime(warning{topic: "full"}) {
		t.logger.Warn("Too many engines or buckets: further engine metrics pass through uncounted. Drop labels that do not name an engine, or add Collectors",
			zap.Int("max_engines", maxEngines), zap.Int("max_buckets", maxHeld))
	}
}

func (t *Tracker) warnSketch() {
	if t.firstTime(warning{topic: "sketch"}) {
		t.logger.Warn("The Datadog Agent spreads each bucket over a distribution, so the bounds from it are estimates; turn histogram_buckets_as_distributions off for true ones")
	}
}

func (t *Tracker) warnCut(p *policy.Policy, c policy.Criterion, cut *bucket) {
	if t.firstTime(warning{"cut", p.Name, c.Key}) {
		t.logger.Warn("A limit falls inside a histogram bucket, whose observations are therefore unknown; move it to a bound (only recent releases of vLLM can add one, with --custom-histogram-buckets)",
			zap.String("policy", p.Name), zap.Stringer("criterion", c.Key), zap.Float64("limit_s", c.MaxMS/1000),
			zap.Float64("bound_below_s", max(0, cut.lower)), zap.Float64("bound_above_s", cut.upper))
	}
}

func (t *Tracker) warnRestart() {
	if t.firstTime(warning{topic: "restart"}) {
		t.logger.Warn("The counts in the scrapes fall, which is taken for a restart; if they are of several servers, give each a folder of its own")
	}
}

func (t *Tracker) warnBatched() {
	if !t.FromFiles && t.firstTime(warning{topic: "batched"}) {
		t.logger.Warn("The engines finish more calls than their server answers, as when a call has several prompts, so the count of abandoned requests is only a floor; a client policy sees them all")
	}
}

func (t *Tracker) warnTwice(message string) {
	if t.firstTime(warning{topic: message}) {
		t.logger.Warn(message)
	}
}
