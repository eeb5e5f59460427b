package sloprocessor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const edge = `
dimensions: [gen_ai.request.model]
windows: [5m]
sources:
- name: edge
  boundary: %[1]s
  conditions: ['span.name == "proxy"']
  failed: ['span.attributes["edge.code"] >= 500']
  span: {ttft: %[2]s, output_tokens: edge.tokens, model: edge.model}
  metrics: {ttft: {name: edge_ttft_milliseconds, unit: ms}}
policies: [{name: p, criteria: {%[1]s.ttft: 500ms, %[1]s.e2e: 3s, %[1]s.tpot: 100ms}}]
`

// proxySpans are two seconds long, with an event at 0.4 s.
func proxySpans(kinds ...attrs) ptrace.Traces {
	return fixture.Edit(fixture.Spans(1, kinds...), func(span ptrace.Span) {
		span.SetName("proxy")
		span.SetStartTimestamp(span.EndTimestamp() - pcommon.Timestamp(2*time.Second))
		event := span.Events().AppendEmpty()
		event.SetName("first_token")
		event.SetTimestamp(span.StartTimestamp() + pcommon.Timestamp(400*time.Millisecond))
	})
}

func edgePage(fast, all int) string {
	return fmt.Sprintf("# TYPE edge_ttft_milliseconds histogram\nedge_ttft_milliseconds_bucket{model=\"m\",le=\"500\"} %d\nedge_ttft_milliseconds_count{model=\"m\"} %d\n", fast, all)
}

var quickCall = attrs{"edge.first_byte_us": 500_000, "edge.tokens": "21", "edge.model": "m", "edge.code": 200}

func TestADeclaredSourceIsReadAtEitherBoundary(t *testing.T) {
	for _, boundary := range []string{"client", "server"} {
		run(t, fmt.Sprintf(edge, boundary, "{attribute: edge.first_byte_us, unit: us}"), func(r *rig) {
			r.send(proxySpans(
				quickCall, quickCall.With(attrs{"edge.first_byte_us": "500001"}), quickCall.With(attrs{"edge.code": 503}),
				quickCall.With(attrs{"error.type": "reset"}), quickCall.With(attrs{"edge.tokens": 3}), quickCall.With(attrs{"edge.first_byte_us": "soon"}),
			))
			r.scrape(fixture.Scrapes(t, edgePage(0, 0), edgePage(8, 10))...)
			r.settle()
			r.expect(figures{
				"slo.requests gen_ai.request.model=m slo.outcome=met": 1, "slo.requests slo.outcome=missed": 4, "slo.requests slo.outcome=unknown": 1,
				"slo.misses slo.cause=failed": 2, "slo.tokens slo.outcome=met": 21,
				"slo.aggregate.criterion.attainment gen_ai.request.model=m slo.bound=lower slo.criterion.key=" + boundary + ".ttft": 0.8,
			})
			assert.Empty(t, r.said.FilterLevelExact(zap.WarnLevel).All())
		})
	}
}

func TestADeclaredSourceComesBeforeTheBuiltInOnes(t *testing.T) {
	run(t, fmt.Sprintf(edge, "server", "{event: first_token}")+"detail: full", func(r *rig) {
		stamps := r.stamp(proxySpans(slow))
		assert.Equal(t, "400", stamps["slo.criterion.server.ttft.value_ms"])
		assert.Equal(t, "2000", stamps["slo.criterion.server.e2e.value_ms"])
		assert.Equal(t, "900", r.stamp(fixture.Spans(1, slow))["slo.criterion.server.ttft.value_ms"])
	})
}

func TestTheEntryInAWarningOfUnclaimedTelemetryReadsIt(t *testing.T) {
	const policies = "policies: [{name: c, criteria: {client.ttft: 500ms}}, {name: s, criteria: {server.ttft: 500ms}}]\n"
	send := func(r *rig) {
		call := attrs{"edge.ttft_ms": 300, "edge.output_tokens": 9, "edge.model": "m", "edge.max_output_tokens": 99}
		r.send(proxySpans(call, call), fixture.Spans(3, attrs{"http.route": "/", "db.system": "x"}))
		r.scrape(fixture.Scrapes(t, edgePage(0, 0), edgePage(8, 10))...)
		r.settle()
	}
	var entries []string
	run(t, policies, func(r *rig) {
		send(r)
		for _, warning := range r.said.FilterMessageSnippet("no source takes them").All() {
			_, entry, _ := strings.Cut(warning.Message, "sources: [")
			entries = append(entries, "sources: ["+entry)
		}
	})
	require.Len(t, entries, 2)
	for i, want := range []figures{
		{"slo.requests gen_ai.request.model=m slo.outcome=met": 2, "slo.tokens slo.outcome=met": 18},
		{"slo.aggregate.observations slo.criterion.outcome=pass": 8},
	} {
		run(t, policies+entries[i], func(r *rig) {
			send(r)
			r.expect(want)
		})
	}
}

func FuzzDeclaredAndUnclaimedSpans(f *testing.F) {
	f.Add("proxy", "edge.first_byte_us", "1e999")
	f.Add("a'${x}\"\n", "a ttft: [ms", "-0")
	f.Fuzz(func(t *testing.T, name, key, value string) {
		yaml := fmt.Sprintf(edge, "client", "{attribute: edge.first_byte_us, unit: us}")
		run(t, yaml+"dedupe: {max_spans: 2}", func(r *rig) {
			r.send(fixture.Edit(proxySpans(attrs{key: value, "edge.tokens": value}), func(span ptrace.Span) { span.SetName(name) }))
			for _, warning := range r.said.FilterMessageSnippet("no source takes them").All() {
				_, err := confmap.NewRetrievedFromYAML([]byte(warning.Message[strings.LastIndex(warning.Message, "are an engine's: ")+len("are an engine's: "):]))
				assert.NoError(t, err)
				assert.NotContains(t, warning.Message, "\n")
			}
		})
	})
}
