package collector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/state"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func (c *core) restore(ctx context.Context, host component.Host) error {
	if c.cfg.Storage == nil {
		return nil
	}
	store, saved, err := state.Open(ctx, host, *c.cfg.Storage, state.Owner{Kind: c.settings.Kind, ID: c.settings.ID, Logger: c.logger})
	if err != nil {
		return fmt.Errorf("storage: %w", err)
	}
	c.database = store
	groups, restored := 0, 0
	for _, p := range saved.Sheets {
		groups += len(p.Groups)
	}
	for _, st := range c.stores() {
		restored += st.Restore(saved.Sheets, func(id tally.GroupID, start int64, delivered tally.Delivery) {
			for _, pipe := range c.pipelines {
				pipe.Resume(st.schemas[id.Policy], id.Group, start, delivered)
			}
		})
	}
	if c.intake.Seen != nil {
		c.intake.Seen.Restore(saved.Seen)
	}
	if expired := c.scrapes.Restore(saved.Targets, time.Now()); expired > 0 {
		c.logger.Info("The stop was too long to count what the engines did meanwhile, so their next scrapes are new baselines", zap.Int("engines", expired))
	}
	delta := c.cfg.Temporality == config.Delta
	if restored > 0 && !delta && saved.InstanceID != c.instanceID() {
		c.logger.Warn("The restored totals go on under a new service.instance.id, so a backend that sums both series counts them twice; pin the id in service::telemetry::resource")
	}
	if delta && len(c.pipelines) > 1 {
		c.logger.Warn("Storage cannot tell metrics pipelines apart: deltas that only some of them accepted before a restart are lost to the others; give each a processor of its own")
	}
	if groups > 0 {
		c.logger.Info("Restored the counts of policies that still count the same requests in the same way",
			zap.Int("groups_restored", restored), zap.Int("groups_dropped", groups-restored))
	}
	return nil
}

func (c *core) state() *stored.State {
	saved := &stored.State{InstanceID: c.instanceID()}
	saved.Targets = c.scrapes.Save(func() { saved.Sheets = c.saveStores() })
	return saved
}

func (c *core) saveStores() (saved []stored.Policy) {
	for _, st := range c.stores() {
		// Of several pipelines, go by the one that got furthest: a delta may be lost, but not sent twice.
		saved = append(saved, st.Save(func(id tally.GroupID, start int64) (furthest tally.Delivery) {
			for _, pipe := range c.pipelines {
				if d := pipe.Delivery(st.schemas[id.Policy], id.Group, start); d.Until > furthest.Until {
					furthest = d
				}
			}
			return furthest
		})...)
	}
	return saved
}

func (c *core) save(ctx context.Context) {
	if c.database == nil {
		return
	}
	err := c.database.Save(ctx, c.state())
	if err != nil && !c.saveFailing {
		c.logger.Warn("Cannot save the counts; counting goes on, and each flush tries again", zap.Error(err))
	}
	c.saveFailing = err != nil
}

func (c *core) closeStore(ctx context.Context) error {
	if c.database == nil {
		return nil
	}
	saved := c.state()
	if c.intake.Seen != nil {
		saved.Seen = c.intake.Seen.Save()
	}
	if err := errors.Join(c.database.Save(ctx, saved), c.database.Close(ctx)); err != nil {
		return fmt.Errorf("storage: %w", err)
	}
	return nil
}
