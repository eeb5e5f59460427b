package core

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// exportTimeout keeps an exporter that blocks from holding up a shutdown for long.
const exportTimeout = 10 * time.Second

// outlet is a metrics pipeline, which is open between its Start and its Shutdown.
type outlet struct {
	*emit.Outlet
	open, failing bool
}

// fallbackInstanceID keeps replicas apart when the Collector's resource has had its own id removed.
var fallbackInstanceID = uuid.NewString()

func (c *core) addOutlet(next consumer.Metrics) *outlet {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	// Every instance of a connector leads to the same pipelines.
	if !c.isProcessor() && len(c.outlets) > 0 {
		return c.outlets[0]
	}
	resource := pcommon.NewResource()
	c.settings.Telemetry.Resource.CopyTo(resource)
	if id, found := resource.Attributes().GetOrPutEmpty("service.instance.id"); !found {
		id.SetStr(fallbackInstanceID)
	}
	o := &outlet{Outlet: emit.NewOutlet(emit.Settings{
		Resource: resource, Scope: c.settings.Scope, Version: c.settings.Version,
		Dimensions: c.cfg.Dimensions, Delta: c.cfg.Temporality == config.Delta, ZeroHold: c.cfg.ZeroHold,
	}, next)}
	c.outlets = append(c.outlets, o)
	return o
}

func (c *core) openOutlet(o *outlet) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	o.open = true
}

func (c *core) closeOutlet(ctx context.Context, o *outlet) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	if o.open {
		// The Collector may shut down with a context that is already cancelled.
		c.flush(context.WithoutCancel(ctx), []*outlet{o}, true)
		o.open = false
	}
}

func (c *core) flushRunning(ctx context.Context) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	if open := slices.DeleteFunc(slices.Clone(c.outlets), func(o *outlet) bool { return !o.open }); len(open) > 0 {
		c.flush(ctx, open, false)
	}
}

func (c *core) flush(ctx context.Context, outlets []*outlet, final bool) {
	c.settle(time.Now(), final)
	frame := c.frame(ctx, time.Now())
	// After a crash, a cumulative counter must not resume below what was sent, and a delta must not be sent again.
	if c.cfg.Temporality == config.Cumulative {
		c.save(ctx)
	} else {
		defer c.save(ctx)
	}
	for _, o := range outlets {
		c.send(ctx, o, frame, final)
	}
}

// settle counts what has waited long enough for more evidence, or all of it.
func (c *core) settle(now time.Time, all bool) {
	if all {
		c.scrapes.Drain()
	} else {
		c.scrapes.Settle(now, c.cfg.Quiet())
	}
}

func (c *core) send(ctx context.Context, o *outlet, frame *emit.Frame, final bool) {
	ctx, cancel := context.WithTimeout(ctx, exportTimeout)
	defer cancel()
	err := o.Send(ctx, frame, final)
	switch {
	case err != nil && final:
		c.logger.Warn("The metrics pipeline refused the last flush; without storage, the counts since the flush before are lost", zap.Error(err))
	case err != nil && !o.failing:
		c.logger.Warn("The metrics pipeline refused a flush; its counts are kept for the next one", zap.Error(err))
	case err == nil && o.failing:
		c.logger.Info("The metrics pipeline accepts flushes again")
	}
	if o.failing = err != nil; o.failing {
		c.settings.Instruments.FailedFlushes.Add(context.WithoutCancel(ctx), 1)
	}
}

// delivered lets a group expire once every open pipeline has its counts.
func (c *core) delivered(ledgers []*emit.Ledger) func(tally.GroupID, uint64) bool {
	return func(id tally.GroupID, revision uint64) bool {
		return !slices.ContainsFunc(c.outlets, func(o *outlet) bool {
			return o.open && !o.Delivered(ledgers[id.Policy], id.Group, revision)
		})
	}
}
