package requests

import (
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/legs"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/nest"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/stamp"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/unclaimed"
)

// Sink takes requests to count. It must not keep them past the call.
type Sink func(judged []tally.Judged, now time.Time)

// Options are what an Intake does with its judgements.
type Options struct {
	// Stamp writes them onto the items.
	Stamp bool
	// Sink counts them. With none, only server spans are remembered, for the stamps of their clients.
	Sink Sink
	// WantIDs gives the sink each request's id and resource.
	WantIDs bool
	// Describe, if set beside WantIDs, gets each request with its attributes, before it is judged.
	Describe func(request *source.Request, item, resource pcommon.Map)
	// Finished gets the end times of engines' requests, in Unix nanoseconds, once for each that a policy takes.
	// The resource is empty for a stream of log records. It must keep none of its arguments.
	Finished func(resource pcommon.Map, group []byte, ends []int64)
	// Attributed gets the same judgements as Sink, in runs of one resource, but none that had to wait. It must keep none of its arguments.
	Attributed func(resource pcommon.Map, judged []tally.Judged, now time.Time)
	Logger     *zap.Logger
}

// Results counts the items of a batch by what became of them.
type Results struct {
	Judged, Unmatched, Ignored, Duplicate int
	// ConditionErrors counts the times that a condition could not be evaluated.
	ConditionErrors int
	// OfEngines is true if some of the requests were an engine's.
	OfEngines bool
}

// Intake judges and counts the requests in batches of telemetry. It is safe for concurrent use, if its sink is.
type Intake struct {
	Options
	// Seen holds the items that were counted; nil if de-duplication is off.
	Seen *dedupe.Set
	// Unclaimed warns of spans that no source knows.
	Unclaimed *unclaimed.Notices

	policies []config.CompiledPolicy
	// own are the policies that this intake counts for. The rest are those of others.
	own      selector.PolicySet
	others   []*Intake
	sources  *source.Catalog
	schema   *selector.Schema
	selector *selector.Selector
	stampers []stamp.Stamper
	// conditional policies take only spans, and clientSide ones count only client requests.
	conditional, clientSide selector.PolicySet
	// joined policies have criteria of both boundaries.
	joined  selector.PolicySet
	waiting waiting
	streams streams
	calls   nest.Calls
	// prefill is nil unless prefill engines are selected.
	prefill  *selector.Selector
	legs     legs.Join
	unjoined legs.Detector

	batches                                              sync.Pool
	warnUnmatched, warnConditions, warnClients, warnLegs sync.Once
}

func newIntake(cfg *config.Config, policies []config.CompiledPolicy, own selector.PolicySet, options Options) *Intake {
	sources := config.Catalog(cfg)
	in := &Intake{Options: options, policies: policies, own: own, sources: sources, schema: sources.NewSchema(cfg.Dimensions)}
	in.Unclaimed = unclaimed.New(sources, options.Logger)
	for i, cp := range policies {
		in.stampers = append(in.stampers, stamp.New(cp.Policy, cfg.Detail == config.DetailFull))
		if cp.Conditions != nil {
			in.conditional |= selector.Only(i)
		}
		if cp.CountsClients() {
			in.clientSide |= selector.Only(i)
		}
		if cp.CountsClients() && cp.HasServerCriteria() {
			in.joined |= selector.Only(i)
		}
	}
	limits := limits{timeout: cfg.Join.Timeout, quiet: min(config.Quiet(cfg), cfg.Join.Timeout), maxPending: cfg.Join.MaxPending}
	in.waiting.limits, in.streams.limits = limits, limits
	in.calls = nest.Calls{Wait: limits.quiet, Memory: limits.timeout, MaxSpans: min(limits.maxPending, maxNestedSpans)}
	in.selector = config.Selector(policies, in.schema)
	in.prefill = config.PrefillSelector(cfg, in.schema)
	in.legs.Timeout, in.legs.MaxLegs = limits.timeout, limits.maxPending
	in.unjoined.Thorough = options.WantIDs
	if cfg.Dedupe.Enabled && options.Sink != nil {
		in.Seen = dedupe.New(cfg.Dedupe.Horizon, cfg.Dedupe.MaxSpans)
	}
	in.batches.New = func() any { return newBatch(in) }
	return in
}
