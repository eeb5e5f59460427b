package collector

import (
	"context"
	"reflect"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
)

// Registry holds a factory's cores, one for each component id. Its zero value is ready.
type Registry struct {
	mu    sync.Mutex
	cores map[component.ID]*core
}

// Instance is a component's place in one pipeline.
type Instance struct {
	registry *Registry
	core     *core
	pipeline *pipeline
	running  bool
}

// NewInstance joins the core of the component's id, making it if need be.
// The derived metrics go to next, unless that is nil.
func (r *Registry) NewInstance(settings Settings, cfg *config.Config, next consumer.Metrics) (*Instance, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.cores[settings.ID]
	// A core with other settings is left over from a graph that was built but never started.
	if c == nil || !reflect.DeepEqual(c.cfg, cfg) {
		var err error
		if c, err = newCore(settings, cfg); err != nil {
			return nil, err
		}
		if r.cores == nil {
			r.cores = map[component.ID]*core{}
		}
		r.cores[settings.ID] = c
	}
	instance := &Instance{registry: r, core: c}
	if next != nil {
		instance.pipeline = c.addPipeline(next)
	}
	return instance, nil
}

func (r *Registry) release(c *core) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cores[c.settings.ID] == c {
		delete(r.cores, c.settings.ID)
	}
}

// Start starts the core, if this is its first instance to start.
func (i *Instance) Start(ctx context.Context, host component.Host) error {
	c := i.core
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	if c.running == 0 {
		if err := c.start(ctx, host); err != nil {
			return err
		}
	}
	c.running++
	i.running = true
	if i.pipeline != nil {
		c.openPipeline(i.pipeline)
	}
	return nil
}

// Shutdown sends the last flush while the pipeline can still take it, and
// stops the core if this is its last instance.
func (i *Instance) Shutdown(ctx context.Context) error {
	c := i.core
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	wasRunning := i.running
	if wasRunning {
		i.running = false
		c.running--
	}
	if c.running > 0 {
		// A connector's pipeline outlives all its instances, so its last flush can wait for them.
		if i.pipeline != nil && c.isProcessor() {
			c.closePipeline(ctx, i.pipeline)
		}
		return nil
	}
	i.registry.release(c)
	if wasRunning {
		c.stop(ctx)
	}
	return nil
}

// Traces judges a batch of spans.
func (i *Instance) Traces(ctx context.Context, traces ptrace.Traces) {
	i.core.recordItems(ctx, i.core.intake.Traces(ctx, traces, time.Now()))
}

// Metrics reads the engine metrics of a batch. The instance must have a pipeline.
func (i *Instance) Metrics(metrics pmetric.Metrics) {
	i.core.received.metricBatches.Add(1)
	if i.core.cfg.ExpectEngines {
		i.core.lastScrapes.readTargets(metrics, time.Now())
	}
	i.core.scrapes.Read(metrics, time.Now())
	i.core.intake.Unclaimed.Metrics(metrics)
}

// Logs judges a batch of log records.
func (i *Instance) Logs(ctx context.Context, logs plog.Logs) {
	i.core.recordItems(ctx, i.core.intake.Logs(logs, time.Now()))
}
