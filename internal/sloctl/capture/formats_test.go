package capture_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const jaegerTrace = `{"spans":[{"traceID":"a1","spanID":"2","operationName":"chat","processID":"p","startTime":1790000000000001,"duration":5,
"references":[{"refType":"CHILD_OF","traceID":"ff","spanID":"9"},{"refType":"CHILD_OF","traceID":"a1","spanID":"1"}],
"logs":[{"timestamp":1790000000000002,"fields":[{"key":"event","value":"first token"}]}],
"tags":[{"key":"span.kind","value":"client"},{"key":"error","type":"bool","value":"true"},{"key":"otel.scope.name","value":"sdk"},
{"key":"tokens","type":"int64","value":"7"},{"key":"id","type":"string","value":"7"},{"key":"gen_ai.response.finish_reasons","value":"[\"abort\"]"}]}],
"processes":{"p":{"serviceName":"app","tags":[{"key":"pod","value":"a"}]}}}`

func TestJaegersTagsBecomeWhatTheyWere(t *testing.T) {
	var resource ptrace.ResourceSpans
	reader := capture.Reader{Stdin: strings.NewReader(jaegerTrace), Traces: func(traces ptrace.Traces) { resource = traces.ResourceSpans().At(0) }}
	require.NoError(t, reader.Read(capture.Stdin))
	assert.Equal(t, map[string]any{"service.name": "app", "pod": "a"}, resource.Resource().Attributes().AsRaw())
	assert.Equal(t, "sdk", resource.ScopeSpans().At(0).Scope().Name())
	span := resource.ScopeSpans().At(0).Spans().At(0)
	assert.Equal(t, map[string]any{"tokens": int64(7), "id": "7", "gen_ai.response.finish_reasons": []any{"abort"}}, span.Attributes().AsRaw())
	assert.Equal(t, ptrace.SpanKindClient, span.Kind())
	assert.Equal(t, ptrace.StatusCodeError, span.Status().Code())
	assert.Equal(t, "000000000000000000000000000000a1", span.TraceID().String())
	assert.Equal(t, "0000000000000001", span.ParentSpanID().String())
	assert.EqualValues(t, 1790000000000006000, span.EndTimestamp())
	assert.Equal(t, "first token", span.Events().At(0).Name())
}

func TestSpansUnderTheOldNameOfAScopeAreRead(t *testing.T) {
	for _, name := range []string{"tempo-batches.json", "protojson-base64-ids.json"} {
		old := strings.ReplaceAll(fixture.Read(t, "faults/span-files", name), "scopeSpans", "instrumentationLibrarySpans")
		expect(t, content{spans: 2}, old, name)
	}
}

func TestWhatAnExportLacksIsLeftOut(t *testing.T) {
	for name, text := range map[string]string{
		"jaeger": `{"errors":[{"code":404}],"data":[` + jaegerTrace + `]}`,
		"tempo":  strings.Replace(fixture.Read(t, "faults/span-files/tempo-v2.json"), "{", `{"status":"PARTIAL",`, 1),
		"aiperf": strings.ReplaceAll(fixture.Read(t, "faults/other-benchmarks/aiperf.jsonl"), "profiling", "other"),
	} {
		var leftOut []string
		reader := capture.Reader{Stdin: strings.NewReader(text), Bench: new(content).bench, LeftOut: func(what string) { leftOut = append(leftOut, what) }}
		require.NoError(t, reader.Read(capture.Stdin), name)
		assert.Len(t, leftOut, 1, name)
	}
}

func TestOutputPastedWithItsCommand(t *testing.T) {
	for _, command := range []string{
		"$ curl localhost:8000/metrics\n", "[me@pod ~]$ curl -s \\\n  localhost:8000/metrics\n", "PS C:\\> curl.exe localhost:8000/metrics\r\n",
		"$ curl localhost:8000/metrics | grep vllm\n  % Total    % Received\n      Dload  Upload\n100  512  100  512\n",
	} {
		expect(t, content{points: 1}, command+histogramPage, command)
		expect(t, content{points: 1}, command+histogramPage+"me@pod:~$ ", command)
		expect(t, content{spans: 1}, command+jaegerTrace, command)
	}
	_, err := read(strings.NewReader("$ curl localhost:8000/metrics\n" + histogramPage + "a{ 1\nb 1\n"))
	assert.ErrorContains(t, err, "standard input:5:")
}

func fuzzFiles(f *testing.F, names ...string) {
	for i, name := range names {
		names[i] = fixture.Read(f, "faults", name)
	}
	fuzzReader(f, names...)
}

func FuzzJaeger(f *testing.F) { fuzzReader(f, jaegerTrace, `{"data":[`+jaegerTrace+`]}`) }

func FuzzWrappedOTLP(f *testing.F) {
	fuzzFiles(f, "span-files/jaeger-v3.json", "span-files/tempo-batches.json", "span-files/tempo-v2.json", "span-files/protojson-base64-ids.json")
}

func FuzzAIPerf(f *testing.F)   { fuzzFiles(f, "other-benchmarks/aiperf.jsonl") }
func FuzzGuideLLM(f *testing.F) { fuzzFiles(f, "other-benchmarks/guidellm.json") }
func FuzzLLMPerf(f *testing.F)  { fuzzFiles(f, "other-benchmarks/llmperf.json") }
func FuzzSGLangBench(f *testing.F) {
	fuzzFiles(f, "sglang-bench/details.jsonl", "sglang-bench/summary.jsonl")
}

func FuzzPasted(f *testing.F) { fuzzReader(f, "$ curl x\n"+histogramPage+"$ ", "% curl x\n"+oneSpan) }
