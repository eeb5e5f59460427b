package collector

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// closeTimeout bounds the export under way and the last flush together, within the 30 s that Kubernetes gives a pod.
const closeTimeout = 20 * time.Second

// pipeline is a metrics pipeline, which is open between its Start and its Shutdown.
type pipeline struct {
	*emit.PipelineSender
	open, failing bool
	// idle holds a token while no export is under way.
	idle chan struct{}
}

func (p *pipeline) takeIfIdle() bool {
	select {
	case <-p.idle:
		return true
	default:
		return false
	}
}

// fallbackInstanceID keeps replicas apart when the Collector's resource has had its own id removed.
var fallbackInstanceID = uuid.NewString()

const instanceIDKey = "service.instance.id"

func (c *core) instanceID() string {
	if id, found := c.settings.Telemetry.Resource.Attributes().Get(instanceIDKey); found {
		return id.AsString()
	}
	return fallbackInstanceID
}

func (c *core) addPipeline(next consumer.Metrics) *pipeline {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	// Every instance of a connector leads to the same pipelines.
	if !c.isProcessor() && len(c.pipelines) > 0 {
		return c.pipelines[0]
	}
	resource := pcommon.NewResource()
	c.settings.Telemetry.Resource.CopyTo(resource)
	resource.Attributes().PutStr(instanceIDKey, c.instanceID())
	p := &pipeline{idle: make(chan struct{}, 1), PipelineSender: emit.NewPipelineSender(emit.Settings{
		Resource: resource, Scope: c.settings.Scope, Version: c.settings.Version,
		Dimensions: c.cfg.Dimensions, Delta: c.cfg.Temporality == config.Delta, ZeroHold: c.cfg.ZeroHold, StaleMarkers: c.cfg.StaleMarkers,
	}, next)}
	p.idle <- struct{}{}
	c.pipelines = append(c.pipelines, p)
	return p
}

func (c *core) openPipeline(p *pipeline) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	p.open = true
}

func (c *core) closePipeline(ctx context.Context, p *pipeline) {
	// The Collector may shut down with a context that is already cancelled.
	ctx = context.WithoutCancel(ctx)
	bounded, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	c.beginClosing()
	p.Interrupt()
	<-p.idle
	c.flushing.Lock()
	defer c.flushing.Unlock()
	if !p.open {
		p.idle <- struct{}{}
		return
	}
	c.flush(ctx, true, func(points *emit.Points) { c.send(bounded, p, points, true) })
	p.open = false
}

// flushRunning exports to the pipelines concurrently. One that is still busy misses this flush, and the next makes up for it.
func (c *core) flushRunning(ctx context.Context) {
	c.flushing.Lock()
	defer c.flushing.Unlock()
	c.flush(ctx, false, func(points *emit.Points) {
		started, done := 0, make(chan struct{}, len(c.pipelines))
		for _, p := range c.pipelines {
			if !p.open || !p.takeIfIdle() {
				continue
			}
			started++
			go func() {
				c.send(ctx, p, points, false)
				done <- struct{}{}
			}()
		}
		timeout := time.After(c.cfg.FlushInterval / 2)
		for range started {
			select {
			case <-done:
			case <-c.closing:
				return
			case <-timeout:
				return
			}
		}
	})
}

func (c *core) flush(ctx context.Context, final bool, export func(*emit.Points)) {
	c.settle(time.Now(), final)
	points := c.prepareFlush(ctx, time.Now(), final)
	// After a crash, a cumulative counter must not resume below what was sent, and a delta must not be sent again.
	// So cumulative counts are saved before the export, and deltas after it.
	if c.cfg.Temporality == config.Delta {
		defer c.save(ctx)
	} else {
		c.save(ctx)
		if c.restartIfUnmarked() {
			points = c.prepareFlush(ctx, time.Now(), final)
		}
	}
	export(points)
}

// settle counts what has waited long enough for more evidence, or all of it.
func (c *core) settle(now time.Time, all bool) {
	c.intake.Settle(now, all)
	switch {
	case !all:
		c.scrapes.Settle(now, config.Quiet(c.cfg))
	case c.database != nil:
		c.scrapes.Pause(now)
	default:
		c.scrapes.Drain(now)
	}
	c.recordEnginePoints(c.scrapes.TakePointCounts())
}

// send exports to a pipeline whose idle token the caller has taken, and gives the token back.
func (c *core) send(ctx context.Context, p *pipeline, points *emit.Points, final bool) {
	defer func() { p.idle <- struct{}{} }()
	err := p.Send(ctx, points, final)
	switch {
	case errors.Is(err, emit.ErrInterrupted):
		return
	case err != nil && final:
		c.logger.Warn("The metrics pipeline refused the last flush; without storage, the counts since the flush before are lost", zap.Error(err))
	case err != nil && !p.failing:
		c.logger.Warn("The metrics pipeline refused a flush; its counts are kept for the next one", zap.Error(err))
	case err == nil && p.failing:
		c.logger.Info("The metrics pipeline accepts flushes again")
	}
	p.failing = err != nil
	if p.failing {
		c.settings.Instruments.FailedFlushes.Add(context.WithoutCancel(ctx), 1)
	}
}

// delivered lets a group expire once every open pipeline has its counts.
func (c *core) delivered(schemas []*emit.CounterSchema) func(tally.GroupID, uint64) bool {
	return func(id tally.GroupID, revision uint64) bool {
		return !slices.ContainsFunc(c.pipelines, func(p *pipeline) bool {
			return p.open && !p.Delivered(schemas[id.Policy], id.Group, revision)
		})
	}
}
