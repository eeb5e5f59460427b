// Package emit turns the tallies into OTLP metrics, and keeps track of what
// each metrics pipeline has been sent.
package emit

import "github.com/otelcol-slo/otelcol-slo/internal/label"

// Metric describes one of the emitted metrics.
type Metric struct {
	Name, Unit, Description string
	Counter                 bool
}

func counterMetric(name, unit, description string) *Metric {
	return &Metric{name, unit, description, true}
}

func gaugeMetric(name, unit, description string) *Metric {
	return &Metric{name, unit, description, false}
}

var (
	requestsMetric          = counterMetric("slo.requests", "{request}", "Requests judged, by outcome.")
	tokensMetric            = counterMetric("slo.tokens", "{token}", "Tokens of the requests judged, by outcome.")
	criterionRequestsMetric = counterMetric("slo.criterion.requests", "{request}", "Requests not known to have failed, by the outcome of one criterion.")
	missesMetric            = counterMetric("slo.misses", "{request}", "Requests that missed, by cause.")
	unknownsMetric          = counterMetric("slo.unknowns", "{request}", "Requests for which a criterion is unknown, by reason.")

	attainmentMetric          = gaugeMetric("slo.attainment", "1", "Share of requests that met the policy.")
	criterionAttainmentMetric = gaugeMetric("slo.criterion.attainment", "1", "Share of requests that passed one criterion.")
	goodputRequestsMetric     = gaugeMetric("slo.goodput.requests", "{request}/s", "Rate of requests that met the policy.")
	goodputTokensMetric       = gaugeMetric("slo.goodput.tokens", "{token}/s", "Rate of output tokens of requests that met the policy.")
	throughputMetric          = gaugeMetric("slo.throughput.requests", "{request}/s", "Rate of requests of every outcome.")
	evidenceCoverageMetric    = gaugeMetric("slo.evidence_coverage", "1", "Share of requests, of those that did not fail, with no unknown criterion.")
	burnRateMetric            = gaugeMetric("slo.burn_rate", "{budget}", "Share of requests that missed, over the share that the target allows.")
	targetMetric              = gaugeMetric("slo.target", "1", "Share of requests that must meet the policy.")
	criterionTargetMetric     = gaugeMetric("slo.criterion.target", "1", "Share of requests that must pass one criterion.")
	criterionLimitMetric      = gaugeMetric("slo.criterion.limit", "s", "Limit of one criterion.")

	observationsMetric   = counterMetric("slo.aggregate.observations", "{observation}", "Observations in engine histograms, by the outcome of one criterion.")
	engineRequestsMetric = counterMetric("slo.engine.requests", "{request}", "Requests by how they ended, from engine metrics.")

	aggregateCriterionMetric  = gaugeMetric("slo.aggregate.criterion.attainment", "1", "Share of histogram observations that passed one criterion.")
	aggregateAttainmentMetric = gaugeMetric("slo.aggregate.attainment", "1", "Share of requests that met the policy, as far as histograms bound it.")
	completionMetric          = gaugeMetric("slo.engine.completion", "1", "Share of offered requests that finished.")
	offeredMetric             = gaugeMetric("slo.offered.attainment", "1", "Share of requests that met the policy, those that left no span included.")
	spanCoverageMetric        = gaugeMetric("slo.span_coverage", "1", "Spans counted for each request that the engines saw to an end.")
	loadMetric                = gaugeMetric("slo.engine.load", "{request}", "Requests in the engines.")
	breachedMetric            = gaugeMetric("slo.engine.queue_breached", "{engine}", "Engines in which a waiting request is already past the policy's limit.")
	kvMetric                  = gaugeMetric("slo.engine.kv_utilization", "1", "Share of the KV cache in use, in the fullest engine.")
)

const (
	policyNameKey       = "slo.policy.name"
	policyDigestKey     = "slo.policy.digest"
	outcomeKey          = "slo.outcome"
	populationKey       = "slo.population"
	tokenTypeKey        = "gen_ai.token.type"
	criterionKey        = "slo.criterion.key"
	criterionOutcomeKey = "slo.criterion.outcome"
	causeKey            = "slo.cause"
	reasonKey           = "slo.reason"
	windowKey           = "slo.window"
	boundKey            = "slo.bound"
	engineResultKey     = "slo.engine.result"
	engineStateKey      = "slo.engine.state"
	overflowKey         = "otel.metric.overflow"
)

type attribute struct{ key, value string }

var (
	lowerBound = attribute{boundKey, "lower"}
	upperBound = attribute{boundKey, "upper"}
)

// owner is whose series it is. Either part may be empty.
type owner struct {
	policy string
	group  label.Group
}

// kind is a series apart from its owner.
type kind struct {
	metric     *Metric
	attributes [3]attribute
}

func (m *Metric) with(attributes ...attribute) kind {
	k := kind{metric: m}
	copy(k.attributes[:], attributes)
	return k
}

type series struct {
	owner
	kind
}
