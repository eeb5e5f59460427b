// Package core wires the steps together and runs them on a clock. The
// processor and the connector are shells around it.
package core

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/scrape"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/emit"
	"github.com/otelcol-slo/otelcol-slo/internal/intake"
	"github.com/otelcol-slo/otelcol-slo/internal/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/state"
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
	rules    []config.Rule
	logger   *zap.Logger

	// These are set by the first Start, before any telemetry flows.
	intake         *intake.Intake
	requests       *tally.RequestBook
	requestLedgers []*emit.Ledger
	engines        *tally.EngineBook
	engineLedgers  []*emit.Ledger
	scrapes        *scrape.Tracker
	store          *state.Store
	stopTicking    func()

	// lifecycle orders Start and Shutdown.
	lifecycle sync.Mutex
	running   int

	// flushing guards the rest, and orders the exports.
	flushing           sync.Mutex
	outlets            []*outlet
	lastFlush          time.Time
	saveFailing        bool
	warnedUnmeasurable map[criterionOfPolicy]bool
}

func newCore(settings Settings, cfg *config.Config) (*core, error) {
	logger := settings.Telemetry.Logger
	rules, err := config.Compile(cfg, logger)
	if err != nil {
		return nil, err
	}
	return &core{settings: settings, cfg: cfg, rules: rules, logger: logger, warnedUnmeasurable: map[criterionOfPolicy]bool{}}, nil
}

func (c *core) isProcessor() bool { return c.settings.Kind == component.KindProcessor }

func (c *core) start(ctx context.Context, host component.Host) error {
	for _, rule := range c.rules {
		if rule.Keys().Has(policy.ServerITL) {
			c.logger.Warn("No span can meet server.itl, which only engine histograms measure; for a verdict on each request use server.tpot",
				zap.String("policy", rule.Name))
		}
	}
	c.settings.Instruments.startAtZero(ctx)
	options := intake.Options{Stamp: c.isProcessor(), Logger: c.logger}
	if len(c.outlets) == 0 {
		c.logger.Info("This processor is in no metrics pipeline, so it only stamps; add it to one for attainment and goodput")
		c.intake = intake.New(c.cfg, c.rules, options)
		return nil
	}
	c.openBooks(time.Now())
	options.Sink = c.count
	c.intake = intake.New(c.cfg, c.rules, options)
	if err := c.restore(ctx, host); err != nil {
		return err
	}
	c.stopTicking = every(c.cfg.FlushInterval, func() { c.flushRunning(context.Background()) })
	return nil
}

func (c *core) openBooks(now time.Time) {
	plans := make([]tally.Plan, len(c.rules))
	for i, rule := range c.rules {
		id := strings.Join(append([]string{rule.Digest()}, c.cfg.Dimensions...), "\x00")
		plans[i] = tally.Plan{Policy: rule.Policy, ID: id, Windows: rule.Windows}
		c.requestLedgers = append(c.requestLedgers, emit.RequestLedger(rule.Policy))
		c.engineLedgers = append(c.engineLedgers, emit.EngineLedger(rule.Policy))
	}
	settings := tally.Settings{Lateness: c.cfg.Lateness, MinRateSpan: c.cfg.FlushInterval, MaxGroups: c.cfg.CardinalityLimit}
	c.requests, c.engines = tally.NewRequestBook(plans, settings, now), tally.NewEngineBook(plans, settings, now)
	c.scrapes = scrape.NewTracker(c.cfg.Dimensions, c.rules, func(id tally.GroupID, counts tally.Engines, at int64) {
		c.engines.Add(id, counts, at, time.Now())
	}, c.logger)
}

// book is a book with the ledger of each of its policies.
type book struct {
	*tally.Book
	ledgers []*emit.Ledger
}

func (c *core) books() []book {
	return []book{{c.requests.Book, c.requestLedgers}, {c.engines.Book, c.engineLedgers}}
}

func (c *core) count(judged []tally.Judged, now time.Time) {
	late, overflowed := c.requests.Add(judged, now)
	c.settings.Instruments.recordCounted(context.Background(), late, overflowed)
}

func (c *core) stop(ctx context.Context) error {
	if c.stopTicking == nil {
		return nil
	}
	c.stopTicking()
	for _, o := range c.outlets {
		c.closeOutlet(ctx, o)
	}
	c.settle(time.Now(), true) // For the store: input may have come after the last flush.
	return c.closeStore(context.WithoutCancel(ctx))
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
