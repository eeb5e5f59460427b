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
	if state.IsFull(err) {
		c.logger.Warn("The storage is too full to open, so counting starts from zero; each flush tries to save", zap.Error(err))
		c.database = store
		return nil
	}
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
	if store.Behind() {
		c.logger.Warn("The last saves before this start failed, so the counters start from zero with new start times; the windows are restored as far as they were saved")
		for _, st := range c.stores() {
			st.Restart(time.Now(), func(_ tally.GroupID, counts tally.GroupCounts) []float64 { return counts.Totals })
		}
		saved.Targets, saved.Availability = nil, nil // What the engines gained since these baselines was sent already.
	}
	if c.intake.Seen != nil {
		c.intake.Seen.Restore(saved.Seen)
	}
	if expired := c.scrapes.Restore(saved, time.Now()); expired > 0 {
		c.logger.Info("The stop was too long to count what the engines did meanwhile, so their next scrapes are new baselines", zap.Int("engines", expired))
	}
	c.offeredCounter.Skip(c.snapshot(time.Now()))
	delta := c.cfg.Temporality == config.Delta
	if restored > 0 && !delta && !store.Behind() && saved.InstanceID != c.instanceID() {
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

func (c *core) copyState() *stored.State {
	saved := &stored.State{InstanceID: c.instanceID()}
	c.scrapes.Save(saved, func() { saved.Sheets = c.saveStores() })
	return saved
}

func (c *core) saveStores() (saved []stored.Policy) {
	for _, st := range c.stores() {
		saved = append(saved, st.Save(func(id tally.GroupID, start int64) tally.Delivery { return c.furthestDelivery(st, id, start) })...)
	}
	return saved
}

// furthestDelivery returns the delivery of the pipeline that has accepted most, since a delta may be lost, but not sent twice.
func (c *core) furthestDelivery(st store, id tally.GroupID, start int64) (furthest tally.Delivery) {
	for _, pipe := range c.pipelines {
		if d := pipe.Delivery(st.schemas[id.Policy], id.Group, start); d.Until > furthest.Until {
			furthest = d
		}
	}
	return furthest
}

func (c *core) save(ctx context.Context) {
	if c.database == nil {
		return
	}
	err := c.database.Save(ctx, c.copyState())
	switch {
	case err != nil && !c.saveFailing:
		c.logger.Warn("Cannot save the counts; counting goes on, and each flush tries again. Until one succeeds, a restart starts the counters from zero", zap.Error(err))
	case err == nil && c.saveFailing:
		c.logger.Info("The counts are saved again")
		c.restarted = false
	}
	c.saveFailing = err != nil
	if c.saveFailing && !c.database.Behind() {
		if err := c.database.MarkBehind(ctx); err != nil {
			c.logger.Debug("Cannot mark the stored state as behind", zap.Error(err))
		}
	}
}

// restartIfUnmarked restarts the counters if the storage accepts no write, not even the mark that it is behind.
// The next start will resume the stored totals under their start times, so nothing higher may be sent under those.
func (c *core) restartIfUnmarked() (restarted bool) {
	if !c.saveFailing || c.database.Behind() || c.restarted {
		return false
	}
	c.logger.Warn("The storage takes no write at all, so the counters go on from zero with new start times")
	for _, st := range c.stores() {
		st.Restart(time.Now(), func(id tally.GroupID, counts tally.GroupCounts) []float64 {
			return c.furthestDelivery(st, id, counts.Start).Totals
		})
	}
	c.offeredCounter.Skip(c.snapshot(time.Now()))
	c.restarted = true
	return true
}

// closeStore returns no error, since one would end a Collector that is only reloading.
func (c *core) closeStore(ctx context.Context) {
	if c.database == nil {
		return
	}
	saved := c.copyState()
	if c.intake.Seen != nil {
		saved.Seen = c.intake.Seen.Save()
	}
	err := c.database.Save(ctx, saved)
	if err != nil && saved.Seen != nil {
		c.logger.Warn("Cannot save which spans were seen, so a retry across this restart counts twice", zap.Error(err))
		saved.Seen = nil
		err = c.database.Save(ctx, saved)
	}
	if err = errors.Join(err, c.database.Close(ctx)); err != nil {
		c.logger.Error("Cannot save the counts at shutdown, so those that no pipeline has accepted are lost", zap.Error(err))
	}
}
