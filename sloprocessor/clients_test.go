package sloprocessor

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

const both = "policies: [{name: both, criteria: {client.ttft: 500ms, server.ttft: 400ms}}]\nflush_interval: 1s\n"

func client(id string, ttft float64) ptrace.Traces {
	return fixture.Spans(1, attrs{"stormlog.request.status": "ok", "stormlog.x_request_id": id, "stormlog.time_to_first_token_seconds": ttft})
}

func server(id string, ttft float64) ptrace.Traces {
	return fixture.Spans(1, attrs{fixture.RequestID: "cmpl-" + id + "-0", fixture.TTFT: ttft})
}

func TestTheJoin(t *testing.T) {
	parent, child, retried := client("", 0.2), server("other", 0.1), server("a", 0.1)
	fixture.First(child).SetTraceID(fixture.First(parent).TraceID())
	fixture.First(child).SetParentSpanID(fixture.First(parent).SpanID())
	for want, batches := range map[string][]ptrace.Traces{
		"slo.requests slo.outcome=met slo.population=client": {client("a", 0.2), retried, retried},
		"slo.requests slo.outcome=met":                       {parent, child, parent},
		"slo.misses slo.cause=network":                       {client("a", 0.9), server("a", 0.1)},
		"slo.misses slo.cause=unattributed":                  {client("a", 0.48), server("a", 0.45)},
		"slo.unknowns slo.reason=no_joined_span":             {client("a", 0.2), server("b", 0.1)},
		"slo.unknowns slo.reason=several_spans":              {client("a", 0.2), server("a", 0.1), server("a", 0.1)},
	} {
		for range 2 {
			slices.Reverse(batches)
			run(t, both, func(r *rig) {
				r.send(batches...)
				r.wait(20 * time.Second)
				r.expect(figures{want: 1, "slo.requests": 1})
			})
		}
	}
}

func TestTheCountWaitsButTheStampDoesNot(t *testing.T) {
	run(t, both, func(r *rig) {
		assert.Equal(t, stamps{"slo.policy.name": "both", "slo.verdict": "unknown", "slo.outcome": "unknown", "slo.criteria.unknown": "server.ttft=no_joined_span"}, r.stamp(client("a", 0.2)))
		r.wait(14 * time.Second)
		r.expectNone("slo.requests")
		assert.Equal(t, "client.ttft=client_boundary", r.stamp(server("a", 0.1))["slo.criteria.unknown"])
		r.send(server("b", 0.1), server("c", 0.1))
		r.wait(14 * time.Second)
		assert.Equal(t, "met", r.stamp(client("b", 0.2))["slo.outcome"])
		r.wait(5 * time.Second)
		r.send(client("c", 0.2))
		r.stop()
		r.expect(figures{"slo.requests slo.outcome=met": 2, "slo.unknowns slo.reason=no_joined_span": 1})
	})
}

func TestAProcessorThatOnlyStampsJoinsToo(t *testing.T) {
	runWithoutMetrics(t, both, func(r *rig) {
		r.send(server("a", 0.9), server("b", 0.9))
		assert.Equal(t, "criteria_missed", r.stamp(client("a", 0.2))["slo.verdict"])
		r.wait(time.Minute)
		assert.Equal(t, "unknown", r.stamp(client("b", 0.2))["slo.verdict"], "the server's span is forgotten")
	})
}

func TestAFullJoinCountsEarlyAndLosesNothing(t *testing.T) {
	run(t, both+"join: {timeout: 1h, max_pending: 3}", func(r *rig) {
		for range 10 {
			r.send(client("a", 0.2))
		}
		r.settle()
		r.expect(figures{"slo.requests": 7})
		r.stop()
		r.expect(figures{"slo.requests": 10})
	})
}

func TestOnlyPoliciesWithAClientCriterionTakeClientSpans(t *testing.T) {
	run(t, chat, func(r *rig) { assert.Empty(t, r.stamp(client("a", 0.2))) })
	run(t, "policies: [{name: engine, criteria: {server.ttft: 1s}}, {name: user, criteria: {client.ttft: 1s}}]", func(r *rig) {
		assert.Equal(t, stamps{"slo.policy.name": "user", "slo.verdict": "criteria_met", "slo.outcome": "met"}, r.stamp(client("a", 0.2)))
		r.send(server("a", 0.1), server("b", 0.1))
		r.settle()
		r.expect(figures{"slo.requests slo.policy.name=user slo.population=client": 1, "slo.requests slo.policy.name=engine": 2})
	})
}

// A span cannot express a policy that takes no client spans, or an intended time apart from its own lag.
func TestRequestsConformLive(t *testing.T) {
	expressed := 0
	for _, c := range fixture.ConformingRequests(t) {
		if flags := strings.Join(c.Flags, " "); !strings.Contains(flags, "client.") || strings.Contains(flags, "e2e_from_intended") {
			continue
		}
		expressed++
		field := func(name string, scale float64) (value any) {
			require.NoError(t, json.Unmarshal(c.Record[name], &value))
			if number, isNumber := value.(float64); isNumber {
				return number * scale
			}
			return value
		}
		run(t, configOfFlags(c.Flags), func(r *rig) {
			traces := fixture.Spans(1, attrs{}.With(attrs{
				"stormlog.x_request_id": "x", "stormlog.request.status": field("status", 1), "stormlog.output_token_source": field("output_token_source", 1),
				"stormlog.output_tokens": field("output_tokens", 1), "stormlog.time_to_first_token_seconds": field("ttft_ms", 1e-3), "stormlog.dispatch_lag_seconds": field("dispatch_lag_ms", 1e-3),
			}))
			if e2e, known := field("e2e_latency_ms", 1e6).(float64); known {
				fixture.First(traces).SetStartTimestamp(fixture.First(traces).EndTimestamp() - pcommon.Timestamp(math.Round(e2e)))
			}
			r.send(traces)
			if c.HasSpan() {
				traces = fixture.Spans(1, nil)
				fixture.OTLPAttributes(t, c.SpanAttributes).CopyTo(fixture.First(traces).Attributes())
				fixture.First(traces).Attributes().PutStr(fixture.RequestID, "chatcmpl-x")
				r.send(traces)
			}
			r.stop()
			r.expect(figures{"slo.requests slo.outcome=" + c.Outcome: 1})
			for key, want := range c.Criteria {
				if field("status", 1) == "ok" {
					r.expect(figures{"slo.criterion.requests slo.criterion.key=" + key + " slo.criterion.outcome=" + want["outcome"].(string): 1})
				}
			}
		})
	}
	assert.Greater(t, expressed, 70)
}

func (r *rig) log(text string) (verdicts []string) {
	logs := fixture.Logs(text)
	require.NoError(r.t, r.logs.ConsumeLogs(r.t.Context(), logs))
	for record := range walk.LogRecords(logs) {
		verdicts = append(verdicts, stampsOf(record.Attributes())["slo.verdict"])
	}
	return verdicts
}

func TestLogRecordsAreStampedAndCounted(t *testing.T) {
	run(t, chat, func(r *rig) {
		assert.Equal(t, []string{"", "criteria_met", "criteria_missed", "unknown"}, r.log(fixture.Read(t, "made-up/tokenspeed.log")))
		r.settle()
		r.expect(figures{"slo.requests slo.outcome=met": 1, "slo.misses slo.cause=queue": 1, "slo.misses slo.cause=failed": 1})
	})
}

func TestAStreamCountsOnceByItsLastChunk(t *testing.T) {
	stream := fixture.Read(t, "made-up/fastdeploy.sse")
	chunks := strings.Split(stream, "\n\n")
	for name, c := range map[string]struct {
		text string
		want figures
	}{
		"whole":          {stream, figures{"slo.requests slo.outcome=met gen_ai.request.model=m": 1, misses: 1, "slo.tokens gen_ai.token.type=output": 102}},
		"no usage chunk": {strings.Join(chunks[:3], "\n"), figures{"slo.requests slo.outcome=met": 1, "slo.requests": 1}},
		"a second choice that is slow": {
			strings.Join(chunks[:4], "\n") + "\n" + strings.ReplaceAll(chunks[3], "1790000001.3", "1790000009.3"), figures{misses: 1, "slo.requests": 1},
		},
		"a second choice that is aborted": {
			chunks[3] + "\n" + strings.Replace(chunks[2], `"stop"`, `"abort"`, 1), figures{"slo.misses slo.cause=failed": 1, "slo.requests": 1},
		},
		"never finished": {strings.Join(chunks[:2], "\n"), figures{"slo.unknowns slo.reason=not_measured": 1, "slo.requests": 1}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, chat, func(r *rig) {
				for range 2 { // A retry, after the stream is forgotten.
					r.log(c.text)
					r.wait(3 * time.Minute)
				}
				r.expect(c.want)
			})
		})
	}
}

func TestAStreamThatStallsIsStillJudgedByItsEnd(t *testing.T) {
	chunks := strings.Split(fixture.Read(t, "made-up/fastdeploy.sse"), "\n\n")
	run(t, chat, func(r *rig) {
		r.log(chunks[0])
		r.wait(time.Minute)
		r.log(strings.ReplaceAll(chunks[3], "1790000001.3", "1790000060.3"))
		r.settle()
		r.expect(figures{misses: 1, "slo.requests": 1})
	})
}

func TestCountedStreamsMakeRoomBeforeOneThatStillRuns(t *testing.T) {
	chunks := strings.Split(fixture.Read(t, "made-up/fastdeploy.sse"), "\n\n")
	run(t, chat+"join: {max_pending: 3}", func(r *rig) {
		r.log(chunks[0])
		for i := range 5 {
			r.log(strings.Replace(chunks[3], `"id":"`, fmt.Sprint(`"id":"`, i), 1))
			r.wait(flush)
		}
		r.log(strings.ReplaceAll(chunks[3], "1790000001.3", "1790000075.3"))
		r.settle()
		r.expect(figures{misses: 1, "slo.requests slo.outcome=met": 5, "slo.requests": 6})
	})
}
