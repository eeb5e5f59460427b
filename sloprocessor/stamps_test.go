package sloprocessor

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type stamps = map[string]string

type conformingCriterion struct {
	Outcome, Reason string
	ValueMS         *float64 `json:"value_ms"`
}

func configOfFlags(flags []string) string {
	return "detail: full\nderive_tpot: false\ndedupe: {enabled: false}\n" +
		"policies: [{name: cli, criteria: {" + strings.ReplaceAll(strings.Join(flags, "ms, "), ":", ": ") + "ms}}]"
}

func checkCriteria(t *testing.T, want map[string]conformingCriterion, span ptrace.Span) {
	t.Helper()
	got := span.Attributes().AsRaw()
	for key, criterion := range want {
		prefix := "slo.criterion." + key
		assert.Equal(t, criterion.Outcome, got[prefix+".outcome"], got)
		if criterion.ValueMS != nil {
			assert.Equal(t, *criterion.ValueMS, got[prefix+".value_ms"], got)
			assert.NotContains(t, got, prefix+".reason")
		} else {
			assert.Equal(t, criterion.Reason, got[prefix+".reason"], got)
			assert.NotContains(t, got, prefix+".value_ms")
		}
	}
}

func TestSpansConform(t *testing.T) {
	for _, c := range fixture.Lines[struct {
		Flags      []string
		Attributes json.RawMessage
		Verdict    string
		Criteria   map[string]conformingCriterion
	}](t, "conformance/spans.jsonl.gz") {
		run(t, configOfFlags(c.Flags), func(r *rig) {
			traces := fixture.Spans(1, nil)
			fixture.OTLPAttributes(t, c.Attributes).CopyTo(fixture.First(traces).Attributes())
			assert.Equal(t, c.Verdict, r.stamp(traces)["slo.verdict"], string(c.Attributes))
			checkCriteria(t, c.Criteria, fixture.First(traces))
		})
	}
}

func TestStamps(t *testing.T) {
	const policy = "policies: [{name: p, criteria: {server.ttft: 500ms, server.e2e: 5s, server.queue: 200ms, server.tpot: 50ms}}]"
	good := attrs{fixture.TTFT: 0.1, fixture.E2E: 1.1, fixture.Queue: 0.01, fixture.Prefill: 0.08, fixture.Decode: 1.0, fixture.Output: 101}
	met := stamps{"slo.verdict": "criteria_met"}
	missed := func(criteria, cause string) stamps {
		return stamps{"slo.verdict": "criteria_missed", "slo.criteria.failed": criteria, "slo.cause": cause}
	}
	unknown := func(list string) stamps { return stamps{"slo.verdict": "unknown", "slo.criteria.unknown": list} }
	failed := stamps{"slo.verdict": "criteria_met", "slo.outcome": "missed", "slo.cause": "failed"}
	for name, c := range map[string]struct {
		change attrs
		want   stamps
	}{
		"a span never proves success": {attrs{"gen_ai.response.finish_reasons": []any{"stop"}}, met},
		"a limit itself passes":       {attrs{fixture.TTFT: 0.5}, met},
		"an embedding has no output":  {attrs{fixture.Output: 0}, met},

		"queue comes first":      {attrs{fixture.TTFT: 3.0, fixture.Queue: 0.3, fixture.Prefill: 2.6}, missed("server.queue,server.ttft", "queue")},
		"slow prefill":           {attrs{fixture.TTFT: 0.9, fixture.Prefill: 0.8}, missed("server.ttft", "prefill")},
		"slow frontend":          {attrs{fixture.TTFT: 0.9}, missed("server.ttft", "frontend")},
		"ttft comes before e2e":  {attrs{fixture.TTFT: 0.9, fixture.Prefill: 0.8, fixture.E2E: 9.0}, missed("server.e2e,server.ttft", "prefill")},
		"slow tokens":            {attrs{fixture.Output: 11}, missed("server.tpot", "decode")},
		"a long answer":          {attrs{fixture.E2E: 9.1, fixture.Decode: 9.0, fixture.Output: 901}, missed("server.e2e", "decode")},
		"prefill was not timed":  {attrs{fixture.TTFT: 0.9, fixture.Prefill: nil}, missed("server.ttft", "unattributed")},
		"decode follows from V0": {attrs{fixture.E2E: 9.1, fixture.Prefill: nil, fixture.Decode: nil, fixture.Output: 901}, missed("server.e2e", "decode")},

		"a negative queue time": {attrs{fixture.Queue: -48.0}, unknown("server.queue=negative_value")},
		"a negative queue time beside a miss": {attrs{fixture.Queue: -48.0, fixture.Output: 11}, stamps{
			"slo.verdict": "criteria_missed", "slo.criteria.failed": "server.tpot", "slo.cause": "decode", "slo.criteria.unknown": "server.queue=negative_value",
		}},
		"no e2e":                      {attrs{fixture.E2E: nil}, unknown("server.e2e=span_attribute_missing:gen_ai.latency.e2e")},
		"no token count":              {attrs{fixture.Output: -1}, unknown("server.tpot=span_attribute_missing:gen_ai.usage.completion_tokens")},
		"two unknowns":                {attrs{fixture.TTFT: math.NaN(), fixture.Decode: -1}, unknown("server.tpot=negative_value,server.ttft=non_finite_value")},
		"tokens of several sequences": {attrs{"gen_ai.usage.num_sequences": 3}, unknown("server.tpot=not_measured")},

		"an error type":               {attrs{"error.type": "oom"}, failed},
		"an abort":                    {attrs{"gen_ai.response.finish_reasons": []any{"stop", "abort"}}, failed},
		"a timeout":                   {attrs{"gen_ai.response.finish_reasons": "timeout"}, failed},
		"a generation with no output": {attrs{fixture.Output: 0, "gen_ai.request.max_tokens": 16}, failed},
	} {
		run(t, policy, func(r *rig) {
			got := r.stamp(fixture.Spans(1, good.With(c.change)))
			assert.Equal(t, "p", got["slo.policy.name"], name)
			delete(got, "slo.policy.name")
			assert.Equal(t, c.want, got, name)
		})
	}
}

func TestWithNoPhaseTimesTheCauseIsUnattributed(t *testing.T) {
	run(t, chat, func(r *rig) {
		for _, span := range []attrs{slow, fast.With(attrs{fixture.E2E: 9.0})} {
			assert.Equal(t, "unattributed", r.stamp(fixture.Spans(1, span))["slo.cause"])
		}
	})
}

func TestFullDetailAndDerivedTPOT(t *testing.T) {
	run(t, "detail: full\npolicies: [{name: p, criteria: {server.tpot: 50ms, server.itl: 50ms}}]", func(r *rig) {
		got := r.stamp(fixture.Spans(1, attrs{fixture.TTFT: 2, fixture.E2E: 3, fixture.Output: 101}))
		assert.Len(t, got["slo.policy.digest"], 64)
		delete(got, "slo.policy.digest")
		assert.Equal(t, stamps{
			"slo.policy.name": "p", "slo.verdict": "unknown", "slo.service_success": "unverified", "slo.criteria.unknown": "server.itl=aggregate_only",
			"slo.criterion.server.tpot.outcome": "pass", "slo.criterion.server.tpot.max_ms": "50", "slo.criterion.server.tpot.value_ms": "10",
			"slo.criterion.server.itl.outcome": "unknown", "slo.criterion.server.itl.max_ms": "50", "slo.criterion.server.itl.reason": "aggregate_only",
		}, got)
		assert.Equal(t, "p", r.saidOnce("No span can meet server.itl")["policy"])
	})
}

func TestEarlierStampsAreReplacedAndNothingElse(t *testing.T) {
	run(t, chat, func(r *rig) {
		got := r.stamp(fixture.Spans(1, fast.With(attrs{
			"slo.verdict": 7, "slo.cause": "queue", "slo.policies.old.verdict": "unknown", "slo.criterion.server.e2e.outcome": "fail", "slo.tier": "gold",
		})))
		assert.Equal(t, stamps{"slo.policy.name": "chat", "slo.verdict": "criteria_met", "slo.tier": "gold"}, got)
		assert.Equal(t, stamps{"slo.verdict": "old"}, r.stamp(fixture.Spans(1, attrs{"slo.verdict": "old"})), "not a request")
	})
}

func TestMatchAndConditions(t *testing.T) {
	run(t, `policies:
- {name: users, criteria: {client.ttft: 1s}, match: {region: eu}}
- {name: gold, criteria: {server.ttft: 500ms}, match: {tier: gold}}
- {name: batch, criteria: {server.ttft: 5s}, match: {tier: [batch, 7], region: eu}}
- name: short
  criteria: {server.ttft: 1s}
  conditions: ['span.attributes["gen_ai.usage.prompt_tokens"] < 5', 'Len(span.attributes["odd"]) == 2']`, func(r *rig) {
		stamp := func(resource, change attrs) stamps {
			got := r.stamp(fixture.From(resource, fixture.Spans(1, fast.With(attrs{fixture.TTFT: 0.8}).With(change))))
			for _, key := range []string{"slo.cause", "slo.criteria.failed", "slo.criteria.unknown"} {
				delete(got, key)
			}
			return got
		}
		eu := attrs{"region": "eu", "tier": "batch"}
		assert.Equal(t, stamps{"slo.policy.name": "gold", "slo.verdict": "criteria_missed"}, stamp(nil, attrs{"tier": "gold"}))
		assert.Equal(t, stamps{"slo.policy.name": "batch", "slo.verdict": "criteria_met", "slo.policies.users.verdict": "unknown"}, stamp(eu, nil))
		assert.Equal(t, "batch", stamp(eu, attrs{"tier": 7})["slo.policy.name"], "values compare as text")
		assert.Equal(t, "users", stamp(eu, attrs{"tier": "free"})["slo.policy.name"], "the span's value hides the resource's")
		assert.Equal(t, "criteria_met", stamp(nil, attrs{"tier": "gold", fixture.Prompt: 4})["slo.policies.short.verdict"])
		assert.Equal(t, "short", stamp(nil, attrs{"odd": "ab"})["slo.policy.name"])
		assert.Empty(t, stamp(nil, attrs{"tier": "batch"}))
		assert.Empty(t, stamp(nil, attrs{"odd": true}))

		assert.Equal(t, map[string]string{"tier": "batch", "region": ""}, r.saidOnce("No policy matches")["values_seen"])
		assert.Equal(t, "short", r.saidOnce("could not be evaluated")["policy"])
		r.settle()
		r.expect(map[string]float64{
			"slo.requests slo.policy.name=gold slo.outcome=missed": 2,
			"slo.requests slo.policy.name=batch slo.outcome=met":   2,
			"slo.requests slo.policy.name=short slo.outcome=met":   2,
			"slo.requests": 6,
		})
	})
}

// No span loses an attribute, and none makes a metric that is not a finite number.
func FuzzSpans(f *testing.F) {
	for _, c := range fixture.Lines[struct{ Attributes json.RawMessage }](f, "conformance/spans.jsonl.gz")[:40] {
		f.Add(string(c.Attributes), uint64(0), "")
	}
	f.Add(`[]`, uint64(math.MaxUint64), "ot=th:ffffffffffffff")
	f.Add(`[{"key":"gen_ai.latency.e2e"},{"key":"gen_ai.request.model","value":{"kvlistValue":{}}},{"key":"gen_ai.usage.completion_tokens","value":{"doubleValue":1e308}}]`, uint64(1), "ot=th:zz")
	f.Add(`[{"key":"gen_ai.latency.e2e","value":{"intValue":"1"}},{"key":"gen_ai.usage.prompt_tokens","value":{"doubleValue":"NaN"}}]`, uint64(math.MaxInt64), "ot=th:8")
	const policy = "dedupe: {max_spans: 8}\ndetail: full\npolicies: [{name: p, attainment_target: 0.9, criteria: {server.ttft: 1s, server.e2e: 1s, server.tpot: 1s}}, {name: q, criteria: {client.tpot: 1s, server.e2e: 1s}}]"
	f.Fuzz(func(t *testing.T, attributes string, end uint64, traceState string) {
		traces, err := (&ptrace.JSONUnmarshaler{}).UnmarshalTraces(fmt.Appendf(nil,
			`{"resourceSpans":[{"scopeSpans":[{"spans":[{"endTimeUnixNano":"%d","attributes":%s}]}]}]}`, end, attributes))
		if err != nil || traces.SpanCount() != 1 {
			return
		}
		span := fixture.First(traces)
		span.TraceState().FromRaw(traceState)
		before := fixture.First(fixture.Clone(traces))
		run(t, policy, func(r *rig) {
			r.send(traces)
			r.settle()
			assert.Equal(t, othersAttributes(before), othersAttributes(span))
			for _, name := range []string{"slo.requests", "slo.tokens", "slo.attainment", "slo.goodput.tokens", "slo.burn_rate"} {
				sum := r.Sum(name)
				require.True(t, sum >= 0 && sum <= math.MaxFloat64, "%s is %v", name, sum)
			}
		})
	})
}

func othersAttributes(span ptrace.Span) (list []string) {
	for key, value := range span.Attributes().All() {
		if !strings.HasPrefix(key, "slo.") {
			list = append(list, fmt.Sprint(key, value.Type(), value.AsString()))
		}
	}
	return list
}
