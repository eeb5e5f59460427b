// Package intake takes batches of telemetry through the steps that live and
// offline use share: read, match, judge, stamp and de-duplicate.
package intake

import (
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/label"
	"github.com/otelcol-slo/otelcol-slo/internal/match"
	"github.com/otelcol-slo/otelcol-slo/internal/stamp"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Sink takes requests to count. It must not keep them past the call.
type Sink func(judged []tally.Judged, now time.Time)

// Options say what an Intake does with its judgements.
type Options struct {
	// Stamp writes them onto the items.
	Stamp bool
	// Sink counts them. With none, only server spans are remembered, for the stamps of their clients.
	Sink Sink
	// WantIDs gives the sink each request's id.
	WantIDs bool
	Logger  *zap.Logger
}

// Results counts the items of a batch by what became of them.
type Results struct {
	Judged, Unmatched, Ignored, Duplicate int
}

// Intake is safe for concurrent use, if its sink is.
type Intake struct {
	Options
	// Seen holds the items that were counted; nil if de-duplication is off.
	Seen *dedupe.Set

	rules    []config.Rule
	schema   *label.Schema
	selector *match.Selector
	stampers []stamp.Stamper
	// conditional policies take only spans, and clientSide ones count only client requests.
	conditional, clientSide match.Set
	// joined policies have criteria of both boundaries.
	joined     match.Set
	waiting    waiting
	streams    streams
	deriveTPOT bool

	batches                       sync.Pool
	warnUnmatched, warnConditions sync.Once
}

// New compiles the rules into tables.
func New(cfg *config.Config, rules []config.Rule, options Options) *Intake {
	in := &Intake{Options: options, rules: rules, schema: label.NewSchema(cfg.Dimensions), deriveTPOT: cfg.DeriveTPOT}
	for i, rule := range rules {
		in.stampers = append(in.stampers, stamp.New(rule.Policy, cfg.Detail == config.DetailFull))
		if rule.Conditions != nil {
			in.conditional |= match.Of(i)
		}
		if rule.CountsClients() {
			in.clientSide |= match.Of(i)
		}
		if rule.CountsClients() && rule.HasServerCriteria() {
			in.joined |= match.Of(i)
		}
	}
	limits := limits{timeout: cfg.Join.Timeout, quiet: min(config.Quiet(cfg), cfg.Join.Timeout), maxPending: cfg.Join.MaxPending}
	in.waiting.limits, in.streams.limits = limits, limits
	in.selector = config.Selector(rules, in.schema)
	if cfg.Dedupe.Enabled && options.Sink != nil {
		in.Seen = dedupe.New(cfg.Dedupe.Horizon, cfg.Dedupe.MaxSpans)
	}
	in.batches.New = func() any { return newBatch(in) }
	return in
}
