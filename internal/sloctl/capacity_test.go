package sloctl

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const capacityAt90 = "capacity --json --slo server.ttft:500 --target 0.9 "

// dayA returns that run's spans as OTLP JSON, less those that edit refuses.
func dayA(t *testing.T, edit func(resource pcommon.Map, span ptrace.Span) (keep bool)) string {
	var lines []byte
	for _, batch := range fixture.Batches(t, "day-a") {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				scope.Spans().RemoveIf(func(span ptrace.Span) bool { return !edit(resource.Resource().Attributes(), span) })
			}
		}
		line, err := new(ptrace.JSONMarshaler).MarshalTraces(batch)
		require.NoError(t, err)
		lines = append(append(lines, line...), '\n')
	}
	return string(lines)
}

func TestTheCapacityOfADay(t *testing.T) {
	const line = capacityAt90 + "--rate 40 @captures/day-a"
	run := sloctl(t, "", line)
	got := run.objects(t)[0]
	assert.InEpsilon(t, 4.6, got["capacity_rps"], 0.1)
	assert.Less(t, got["capacity_lower_rps"], got["capacity_rps"])
	assert.InDelta(t, 40/got["capacity_lower_rps"].(float64)+0.5, got["replicas"], 0.5)
	assert.Negative(t, got["headroom"], "the day rose to 5 a second")
	assert.NotEmpty(t, got["curve"])
	assert.Empty(t, got["warnings"])
	assert.Equal(t, run, sloctl(t, "", line))
}

const h100Limits = "--slo server.ttft:500 --slo server.tpot:50 --target 0.99 "

func TestTheCapacityOfAGPU(t *testing.T) {
	got := sloctl(t, "", "capacity --json "+h100Limits+"@captures/gpu-day").objects(t)[0]
	assert.Greater(t, got["capacity_rps"], 15.0)
	assert.Less(t, got["capacity_rps"], 18.5)
	assert.Empty(t, got["warnings"])
	expect(t, got, fields{"bunching": 1.0})
}

func TestANoisyNeighbourDoesNotLowerTheCapacity(t *testing.T) {
	run := sloctl(t, "", "capacity --json "+h100Limits+"@captures/gpu-day @captures/gpu-noisy-neighbour")
	assert.Contains(t, run.stderr, "the engine itself was slower")
	assert.Greater(t, run.objects(t)[0]["capacity_rps"], 15.0)
}

func TestBackToBackRunsOfOneProcessAreOneEngine(t *testing.T) {
	scrapes, err := filepath.Glob(fixture.Path(t, "testdata", "captures", "gpu-day", "scrapes", "*"))
	require.NoError(t, err)
	runs := []string{t.TempDir(), t.TempDir()}
	for i, scrape := range scrapes {
		content, err := os.ReadFile(scrape)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(runs[2*i/len(scrapes)], filepath.Base(scrape)), content, 0o600))
	}
	spans, err := os.ReadFile(fixture.Path(t, "testdata", "captures", "gpu-day", "spans.jsonl.gz"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(runs[0], "spans.jsonl.gz"), spans, 0o600))
	run := sloctl(t, "", "capacity --json "+h100Limits+runs[0]+" "+runs[1])
	assert.Empty(t, run.stderr)
	expect(t, run.objects(t)[0], fields{"engines": 1.0, "lost": 0.0})
}

func TestCapacityOfAPeriod(t *testing.T) {
	got := sloctl(t, "", "capacity --json --from +30s --to +120s "+h100Limits+"@captures/gpu-day").objects(t)[0]
	expect(t, got, fields{"capacity_rps": nil})
	assert.InEpsilon(t, 90*12.5, got["requests"], 0.1)
}

func TestBoundsThatAreFarApartGiveARangeAndWhatToRecord(t *testing.T) {
	text := sloctl(t, "", "capacity --slo server.ttft:500 --target 0.9 --rate 40 @captures/gpu-incident").stdout
	assert.Regexp(t, `Replicas +\d+ to \d+ `, text)
	assert.Regexp(t, `Record next +[\d.]+ req/s +at one engine for \d+ min`, text)
	assert.NotContains(t, sloctl(t, "", "capacity "+h100Limits+"@captures/gpu-day").stdout, "Record next")
}

func TestTheCalmStartOfADayGivesOnlyALowerBound(t *testing.T) {
	until := time.Unix(1798199652+150, 0)
	spans := dayA(t, func(_ pcommon.Map, span ptrace.Span) bool { return span.EndTimestamp().AsTime().Before(until) })
	got := sloctl(t, spans, capacityAt90+"-").objects(t)[0]
	expect(t, got, fields{"capacity_rps": nil, "capacity_upper_rps": nil, "headroom": nil})
	assert.Greater(t, got["capacity_lower_rps"], 2.0)
	assert.LessOrEqual(t, got["capacity_lower_rps"], got["busiest/rps"])
	assert.Positive(t, got["in_flight"])
}

func TestEnginesAreToldApartByTheirResource(t *testing.T) {
	second := func(instance string) string {
		return dayA(t, func(resource pcommon.Map, span ptrace.Span) bool {
			if instance != "" {
				resource.PutStr("service.instance.id", instance)
			}
			span.SetStartTimestamp(span.StartTimestamp() + 40e9)
			span.SetEndTimestamp(span.EndTimestamp() + 40e9)
			span.SetTraceID(pcommon.TraceID{1})
			span.Attributes().Remove("gen_ai.request.id")
			return true
		})
	}
	const line = capacityAt90 + "- @captures/day-a/spans.jsonl.gz"
	apart := sloctl(t, second("b"), line)
	assert.Empty(t, apart.stderr)
	assert.InEpsilon(t, 4.6, apart.objects(t)[0]["capacity_rps"], 0.1)
	expect(t, apart.objects(t)[0], fields{"engines": 2.0})
	assert.Contains(t, sloctl(t, second(""), line).stderr, "several engines seem to share one resource")
}

func TestLostRequestsAreLoadAndMisses(t *testing.T) {
	const line = "capacity --json --slo server.e2e:8000 --target 0.9 @captures/timeouts"
	spansAlone, all := sloctl(t, "", line+"/spans.jsonl.gz").objects(t)[0], sloctl(t, "", line).objects(t)[0]
	expect(t, spansAlone, fields{"capacity_rps": nil, "requests": 375.0, "lost": nil})
	expect(t, all, fields{"requests": 702.0, "lost": 327.0})
	assert.Greater(t, all["busiest/rps"], spansAlone["busiest/rps"])
	assert.Less(t, all["capacity_rps"], all["busiest/rps"])
}

// undecidedCapacity returns what a run that must exit with 3 still printed.
func undecidedCapacity(t *testing.T, run result) map[string]any {
	require.Equal(t, exitUndecided, run.code, run.stderr)
	return result{stdout: run.stdout}.objects(t)[0]
}

func TestCapacityAdmitsThatACrashLeavesRequestsUncounted(t *testing.T) {
	run := sloctl(t, "", capacityAt90+"@captures/crash")
	expect(t, undecidedCapacity(t, run), fields{"lost": 0.0, "capacity_lower_rps": nil, "capacity_upper_rps": nil})
	assert.Contains(t, run.stderr, "outage of 150 s")
	assert.Contains(t, run.stderr, "may be too high")
}

func TestCapacityHasNoLowerBoundIfRequestsWereLeftOut(t *testing.T) {
	whole := dayA(t, func(pcommon.Map, ptrace.Span) bool { return true })
	seen := 0
	someUntimed := dayA(t, func(_ pcommon.Map, span ptrace.Span) bool {
		if seen++; seen%10 == 0 {
			span.SetStartTimestamp(0)
			span.SetEndTimestamp(0)
		}
		return true
	})
	for name, spans := range map[string]string{"cut off": whole[:len(whole)-20], "untimed": someUntimed} {
		run := sloctl(t, spans, capacityAt90+"--rate 40 -")
		assert.Contains(t, run.stderr, "no lower bound", name)
		expect(t, undecidedCapacity(t, run), fields{"capacity_lower_rps": nil, "replicas": nil})
	}
}

func TestCapacitySaysWhatItCannotMeasure(t *testing.T) {
	sampled := dayA(t, func(_ pcommon.Map, span ptrace.Span) bool { span.TraceState().FromRaw("ot=th:8"); return true })
	for _, c := range []struct {
		stdin, line string
		code        int
		why         string
	}{
		{"", "capacity --slo server.ttft:500 @captures/day-a", exitUsage, "needs a joint target"},
		{"", capacityAt90 + "--rate NaN @captures/day-a", exitUsage, "--rate"},
		{"", capacityAt90 + "@captures/day-a/scrapes", exitUndecided, "only engine metrics"},
		{"", capacityAt90 + "-", exitUndecided, "no requests"},
		{sampled, capacityAt90 + "-", exitUndecided, "sampled"},
		{`{"name":"s","start_unix_ns":1,"end_unix_ns":2,"attributes":{"gen_ai.latency.time_to_first_token":0.1,"gen_ai.latency.e2e":1}}`, capacityAt90 + "-", exitUndecided, "too short"},
	} {
		got := sloctl(t, c.stdin, c.line)
		assert.Equal(t, c.code, got.code, c.line)
		assert.Contains(t, got.stderr, c.why)
	}
}
