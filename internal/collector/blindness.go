package collector

import (
	"slices"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// discoveryTime is how long after the start the log waits for discovery and a first scrape.
const discoveryTime = time.Minute

// lastScrapes has the times of the last engine metrics, and of the last scrape of any target that was answered and that failed.
type lastScrapes struct {
	engine, answered, failed lastTime
}

// lastTime is safe for concurrent use.
type lastTime struct{ at atomic.Pointer[time.Time] }

func (l *lastTime) set(now time.Time) { l.at.Store(&now) }

func (l *lastTime) isRecent(now time.Time) bool {
	at := l.at.Load()
	return at != nil && now.Sub(*at) <= minEngineIdle
}

// readTargets reads the up metric of each target, whether or not it is an engine.
func (s *lastScrapes) readTargets(metrics pmetric.Metrics, now time.Time) {
	for metric := range walk.Metrics(metrics) {
		if metric.Name() == source.UpMetric {
			s.readUp(walk.Numbers(metric), now)
		}
	}
}

func (s *lastScrapes) readUp(points pmetric.NumberDataPointSlice, now time.Time) {
	for _, p := range points.All() {
		switch {
		case p.Flags().NoRecordedValue(): // The target is gone.
		case p.DoubleValue() > 0 || p.IntValue() > 0:
			s.answered.set(now)
		default:
			s.failed.set(now)
		}
	}
}

func (c *core) blindness(loads []tally.Load, now time.Time) tally.Blindness {
	hasEngines := func(l tally.Load) bool { return slices.Max(l.Engines[:]) > 0 }
	switch {
	case c.lastScrapes.engine.isRecent(now) || slices.ContainsFunc(loads, hasEngines):
		return tally.NotBlind
	case !c.cfg.ExpectEngines:
		if c.received.judged.Load() > 0 && slices.ContainsFunc(c.policies, config.CompiledPolicy.TakesEngines) {
			return tally.OnlySpans
		}
		return tally.NotBlind
	case c.lastScrapes.answered.isRecent(now):
		return tally.TargetsAreNoEngines
	case c.lastScrapes.failed.isRecent(now):
		return tally.TargetsFail
	default:
		return tally.NoTargets
	}
}

// logBlindness logs each change once.
func (c *core) logBlindness(b tally.Blindness, now time.Time) {
	if b == c.loggedBlindness || now.Sub(c.started) < discoveryTime {
		return
	}
	c.loggedBlindness = b
	if b == tally.NotBlind {
		c.logger.Info("Engines' metrics are arriving")
	} else {
		c.logger.Warn(assess.BlindnessNotice(b))
	}
}
