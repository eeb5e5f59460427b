// Package metrics is the catalog of the metrics that the Collector emits, and of their attributes.
package metrics

// Metric describes one of the emitted metrics.
type Metric struct {
	Name, Unit, Description string
	Counter                 bool
}

func counter(name, unit, description string) *Metric {
	return &Metric{name, unit, description, true}
}

func gauge(name, unit, description string) *Metric {
	return &Metric{name, unit, description, false}
}

// The metrics. docs/reference/metrics.md describes each.
var (
	Requests          = counter("slo.requests", "{request}", "Requests judged, by outcome.")
	Tokens            = counter("slo.tokens", "{token}", "Tokens of the requests judged, by outcome.")
	CriterionRequests = counter("slo.criterion.requests", "{request}", "Requests not known to have failed, by the outcome of one criterion.")
	Misses            = counter("slo.misses", "{request}", "Requests that missed, by cause.")
	Unknowns          = counter("slo.unknowns", "{request}", "Requests for which a criterion is unknown, by reason.")

	Attainment          = gauge("slo.attainment", "1", "Share of requests that met the policy.")
	CriterionAttainment = gauge("slo.criterion.attainment", "1", "Share of requests that passed one criterion.")
	GoodputRequests     = gauge("slo.goodput.requests", "{request}/s", "Rate of requests that met the policy.")
	GoodputTokens       = gauge("slo.goodput.tokens", "{token}/s", "Rate of output tokens of requests that met the policy.")
	Throughput          = gauge("slo.throughput.requests", "{request}/s", "Rate of requests of every outcome.")
	EvidenceCoverage    = gauge("slo.evidence_coverage", "1", "Share of requests, of those that did not fail, with no unknown criterion.")
	BurnRate            = gauge("slo.burn_rate", "{budget}", "Share of requests that missed, over the share that the target allows.")
	Target              = gauge("slo.target", "1", "Share of requests that must meet the policy.")
	CriterionTarget     = gauge("slo.criterion.target", "1", "Share of requests that must pass one criterion.")
	CriterionLimit      = gauge("slo.criterion.limit", "s", "Limit of one criterion.")

	OfferedRequests          = counter("slo.offered.requests", "{request}", "Every request once, with or without a span, by outcome.")
	OfferedCriterionRequests = counter("slo.offered.criterion.requests", "{request}", "Every request once, by the outcome of a criterion that has a target.")
	State                    = gauge("slo.state", "1", "0 for ok, 1 for no data, 2 for at risk and 3 for failing.")

	Observations   = counter("slo.aggregate.observations", "{observation}", "Observations in engine histograms, by the outcome of one criterion.")
	Abandoned      = counter("slo.abandoned", "{request}", "Requests whose client left, by why it did.")
	Outage         = counter("slo.engine.outage", "s", "Time in which no engine of the group served.")
	Killed         = counter("slo.engine.killed", "{request}", "Requests that an engine held when it died.")
	EngineRequests = counter("slo.engine.requests", "{request}", "Requests by how they ended, from engine metrics.")

	AggregateCriterionAttainment = gauge("slo.aggregate.criterion.attainment", "1", "Share of histogram observations that passed one criterion.")
	AggregateAttainment          = gauge("slo.aggregate.attainment", "1", "Share of requests that met the policy, as far as histograms bound it.")
	Completion                   = gauge("slo.engine.completion", "1", "Share of offered requests that finished.")
	OfferedAttainment            = gauge("slo.offered.attainment", "1", "Share of requests that met the policy, those that left no span included.")
	SpanCoverage                 = gauge("slo.span_coverage", "1", "Spans counted for each request that the engines saw to an end.")
	Engines                      = gauge("slo.engines", "{engine}", "Engines, by whether they serve.")
	Trouble                      = gauge("slo.engine.trouble", "{engine}", "1 while an engine is stalled, down, starved or slow.")
	Load                         = gauge("slo.engine.load", "{request}", "Requests in the engines.")
	Overdue                      = gauge("slo.engine.overdue", "{request}", "Requests that are still held, and already past a limit of the policy.")
	QueueBreached                = gauge("slo.engine.queue_breached", "{engine}", "Engines in which a waiting request is already past the policy's limit.")
	KVUtilization                = gauge("slo.engine.kv_utilization", "1", "Share of the KV cache in use, in the fullest engine.")
)

// All lists the metrics.
var All = []*Metric{
	Requests, Tokens, CriterionRequests, Misses, Unknowns,
	Attainment, CriterionAttainment, GoodputRequests, GoodputTokens, Throughput, EvidenceCoverage, BurnRate, Target, CriterionTarget, CriterionLimit,
	OfferedRequests, OfferedCriterionRequests, State,
	Observations, EngineRequests, Abandoned, Killed, Outage,
	AggregateCriterionAttainment, AggregateAttainment, Completion, OfferedAttainment, SpanCoverage, Engines, Trouble, Load, Overdue, QueueBreached, KVUtilization,
}

// The attributes of their points.
const (
	PolicyNameKey       = "slo.policy.name"
	PolicyDigestKey     = "slo.policy.digest"
	OutcomeKey          = "slo.outcome"
	PopulationKey       = "slo.population"
	TokenTypeKey        = "gen_ai.token.type"
	CriterionKey        = "slo.criterion.key"
	CriterionOutcomeKey = "slo.criterion.outcome"
	CauseKey            = "slo.cause"
	ReasonKey           = "slo.reason"
	WindowKey           = "slo.window"
	BoundKey            = "slo.bound"
	EngineResultKey     = "slo.engine.result"
	EngineStateKey      = "slo.engine.state"
	EngineHealthKey     = "slo.engine.health"
	EngineNameKey       = "slo.engine.name"
	TroubleKey          = "slo.trouble"
	AbandonedKindKey    = "slo.abandoned.kind"
	SeenByKey           = "slo.seen_by"
	OverflowKey         = "otel.metric.overflow"
)

// Keys lists the attributes.
var Keys = []string{
	PolicyNameKey, PolicyDigestKey, OutcomeKey, PopulationKey, TokenTypeKey, CriterionKey, CriterionOutcomeKey,
	CauseKey, ReasonKey, WindowKey, BoundKey, EngineResultKey, EngineStateKey, EngineHealthKey, EngineNameKey, TroubleKey,
	AbandonedKindKey, SeenByKey, OverflowKey,
}

// The values of BoundKey and of TokenTypeKey.
const (
	LowerBound   = "lower"
	UpperBound   = "upper"
	InputTokens  = "input"
	OutputTokens = "output"
)
