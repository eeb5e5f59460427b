package collector

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/collector/state"
	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/offered"
	"github.com/otelcol-slo/otelcol-slo/internal/replicas"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Settings describe the component that a core serves.
type Settings struct {
	ID        component.ID
	Kind      component.Kind
	Telemetry component.TelemetrySettings
	// Scope and Version label the emitted metrics.
	Scope, Version string
	Instruments    Instruments
}

// core is the state that all instances of one component id share.
type core struct {
	settings Settings
	cfg      *config.Config
	policies []config.CompiledPolicy
	logger   *zap.Logger

	// These are set by the first Start, before any telemetry flows.
	intake         *requests.Intake
	requests       *tally.RequestStore
	requestSchemas []*emit.CounterSchema
	engines        *tally.EngineStore
	engineSchemas  []*emit.CounterSchema
	offered        *tally.OfferedStore
	offeredSchemas []*emit.CounterSchema
	offeredCounter *offered.Counter
	outages        *tally.OutageStore
	scrapes        *engines.Tracker
	replicas       *replicas.Table
	database       *state.Store
	stopTicking    func()
	// page is nil unless status is set.
	page *status.Server

	started     time.Time
	received    received
	lastScrapes lastScrapes

	// lifecycle orders Start and Shutdown.
	lifecycle sync.Mutex
	running   int
	// closing is closed by beginClosing, and keeps a shutdown from waiting for a slow flush.
	closing      chan struct{}
	beginClosing func()

	// flushing guards the rest, and orders the exports.
	flushing        sync.Mutex
	pipelines       []*pipeline
	lastFlush       time.Time
	warnedOverflow  time.Time
	loggedBlindness tally.Blindness
	saveFailing     bool
	troubles        map[tally.EngineID]tally.Trouble
	// restarted is true if the counters have had new start times since the last save.
	restarted          bool
	warnedUnmeasurable map[criterionOfPolicy]bool
}

func newCore(settings Settings, cfg *config.Config) (*core, error) {
	// The Collector has validated the settings already, but a program that embeds the component may not have.
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	logger := settings.Telemetry.Logger
	policies, err := config.Compile(cfg, logger)
	if err != nil {
		return nil, err
	}
	closing := make(chan struct{})
	return &core{
		settings: settings, cfg: cfg, policies: policies, logger: logger, warnedUnmeasurable: map[criterionOfPolicy]bool{},
		closing: closing, beginClosing: sync.OnceFunc(func() { close(closing) }),
	}, nil
}

func (c *core) isProcessor() bool { return c.settings.Kind == component.KindProcessor }

func (c *core) start(ctx context.Context, host component.Host) error {
	for _, warning := range config.Warnings(c.cfg) {
		c.logger.Warn(warning)
	}
	for _, cp := range c.policies {
		if cp.Keys().Has(policy.ServerITL) {
			c.logger.Warn("No span can meet server.itl, which only engine histograms measure; for a verdict on each request use server.tpot",
				zap.String("policy", cp.Name))
		}
	}
	c.settings.Instruments.startAtZero(ctx)
	options := requests.Options{Stamp: c.isProcessor(), Logger: c.logger}
	if len(c.pipelines) == 0 && !c.cfg.Status.HasValue() {
		c.logger.Info("This processor is in no metrics pipeline, so it only stamps; add it to one for attainment and goodput")
		c.intake = requests.New(c.cfg, c.policies, options)
		return nil
	}
	c.started = time.Now()
	c.openStores(c.started)
	options.Sink, options.Finished = c.count, c.scrapes.Spans.Add
	options.Attributed = c.replicas.AddSpans
	c.intake = requests.New(c.cfg, c.policies, options)
	if err := c.restore(ctx, host); err != nil {
		return err
	}
	if err := c.serveStatus(ctx, host); err != nil {
		if c.database != nil { // No Shutdown will close it, and nothing new is there to save.
			err = errors.Join(err, c.database.Close(ctx))
		}
		return err
	}
	if len(c.pipelines) > 0 {
		emitting.add(c)
	}
	c.stopTicking = every(c.cfg.FlushInterval, func() { c.flushRunning(context.Background()) })
	return nil
}

func (c *core) count(judged []tally.Judged, now time.Time) {
	late, overflowed := c.requests.Add(judged, now)
	c.received.late.Add(int64(late))
	c.settings.Instruments.recordCounted(context.Background(), late, overflowed)
}

func (c *core) stop(ctx context.Context) {
	if c.stopTicking == nil {
		return
	}
	if c.page != nil {
		c.page.Close()
	}
	c.beginClosing()
	c.stopTicking()
	emitting.remove(c)
	for _, p := range c.pipelines {
		c.closePipeline(ctx, p)
	}
	c.settle(time.Now(), true) // For storage: input may have come after the last flush.
	c.offeredCounter.Count(c.snapshot(time.Now()), true)
	c.closeStore(context.WithoutCancel(ctx))
}

// every calls work at each interval until stop, which waits for a call in progress.
func every(interval time.Duration, work func()) (stop func()) {
	ticker, done := time.NewTicker(interval), make(chan struct{})
	var worker sync.WaitGroup
	worker.Go(func() {
		for {
			select {
			case <-ticker.C:
				work()
			case <-done:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		worker.Wait()
	}
}
