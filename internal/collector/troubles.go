package collector

import (
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// maxTroublesLogged bounds the lines of one flush, when a whole fleet goes at once.
const maxTroublesLogged = 20

// defaultReplicaWindow is for a policy that has no window.
const defaultReplicaWindow = 5 * time.Minute

// replicaWindows has each policy's shortest window.
func (c *core) replicaWindows() []time.Duration {
	windows := make([]time.Duration, len(c.policies))
	for i, cp := range c.policies {
		windows[i] = defaultReplicaWindow
		if len(cp.Windows) > 0 {
			windows[i] = slices.Min(cp.Windows)
		}
	}
	return windows
}

// logTroubles says which engines have got into trouble since the last flush, and which are out of it.
func (c *core) logTroubles(now map[tally.EngineID]tally.Trouble) {
	changes := map[tally.EngineID]tally.Trouble{}
	for id := range c.troubles {
		if now[id] == tally.NoTrouble {
			changes[id] = tally.NoTrouble
		}
	}
	for id, trouble := range now {
		if c.troubles[id] != trouble {
			changes[id] = trouble
		}
	}
	c.troubles = now
	ids := slices.SortedFunc(maps.Keys(changes), tally.EngineID.Compare)
	for _, id := range ids[:min(len(ids), maxTroublesLogged)] {
		fields := []zap.Field{zap.String("engine", id.Name), zap.Any("group", assess.Attributes(id.Group, c.cfg.Dimensions))}
		if changes[id] == tally.NoTrouble {
			c.logger.Info("An engine is out of trouble, or is gone", fields...)
		} else {
			c.logger.Warn("An engine is in trouble", append(fields, zap.Stringer("trouble", changes[id]))...)
		}
	}
	if len(ids) > maxTroublesLogged {
		c.logger.Warn("More engines have changed than are listed; slo.engine.trouble has those in trouble", zap.Int("changed", len(ids)))
	}
}
