package sloctl

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// evenSpans come ten a second, and each has the TTFT in seconds that ttft gives it.
func evenSpans(model string, count int, ttft func(i int) float64) string {
	var text strings.Builder
	for i := range count {
		start := int64(1798199652e9) + int64(i)*1e8
		fmt.Fprintf(&text, `{"name":"llm_request","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"m":%q,"gen_ai.latency.time_to_first_token":%v}}`+"\n",
			start, start+1e9, model, ttft(i))
	}
	return text.String()
}

func always(seconds float64) func(int) float64 { return func(int) float64 { return seconds } }

func TestCommandsOpenWithTheAnswerAndEndWithTheWarnings(t *testing.T) {
	captures := fixture.Path(t, "testdata", "captures") + "/"
	for line, answer := range map[string]string{
		compareBuilds + "@build-old @build-slower":             "Do not ship: tokens come 22% slower.",
		compareBuilds + "@build-old @crash":                    "Do not ship: no engine served for 57.7% of the time, against 0.0% before.",
		"capacity " + h100Limits + "@gpu-day":                  "One engine can serve about 16.5 requests a second, with 99% of them within the limits.",
		"capacity " + h100Limits + "@build-old":                "One engine can serve at least 2.51 requests a second, with 99% of them within the limits.",
		"capacity " + h100Limits + "@crash":                    "It is undecided at what load one engine keeps 99% of requests within the limits.",
		"capacity --slo server.ttft:1 --target 0.9 @build-old": "Even at the lightest load, fewer than 90% of requests are within the limits.",

		"suggest @mixed": `# At least 99% of the requests of model "sim-model-a" kept within these limits: `,
	} {
		args := strings.Fields(line)
		input := strings.TrimPrefix(args[len(args)-1], "@")
		for i := range args {
			args[i] = strings.Replace(args[i], "@", captures, 1)
		}
		var terminal bytes.Buffer
		Run(t.Context(), "test", args, nil, &terminal, &terminal)
		text, warnings, found := strings.Cut(terminal.String(), "\nwarning: ")
		assert.True(t, strings.HasPrefix(text, answer), terminal.String())
		assert.Contains(t, text, captures+input)
		assert.Regexp(t, `Dec 2026 \d\d:\d\d:\d\d to `, text)
		assert.Contains(t, text, "TTFT (the time to the first token) at most ")
		require.True(t, found, line)
		assert.Regexp(t, `^.*\n((warning|sloctl): .*\n)*$`, warnings)
	}
}

func TestCompareAndCapacityExplainAWrongBoundaryAsEvalDoes(t *testing.T) {
	for input, why := range map[string]string{
		"--slo ttft:500 @captures/build-old":                   "this policy counts a client's requests; for an engine's spans, write server.ttft",
		"--slo server.ttft:500 @captures/steady/bench.json.gz": "this policy counts an engine's spans, logs or scrapes",
	} {
		for _, command := range []string{"eval ", "capacity --target 0.9 ", "compare " + strings.Fields(input)[2] + " "} {
			assert.Contains(t, sloctl(t, "", command+input).stdout, why, command)
		}
	}
}

func TestTheWorstGroupComesFirst(t *testing.T) {
	run := func(a, b, c float64) string {
		return evenSpans("a", 600, always(a)) + evenSpans("b", 600, always(b)) + evenSpans("c", 600, always(c))
	}
	got := compareSpans(t, "--slo server.ttft:500 --by m", run(0.1, 0.1, 0.1), run(0.1, 0.12, 0.15)).stdout
	assert.Regexp(t, `(?s)^Do not ship: the new run is worse for 2 of 3 groups.\nThe worst is m=c: the first token comes 50% later.\n.*m=c: worse.*m=b: worse.*m=a: same`, got)

	got = sloctl(t, run(0.1, 0.9, 0.1), "capacity --slo server.ttft:500 --target 0.9 --by m -").stdout
	assert.Regexp(t, `^No rate is known to meet the target for 1 of 3 groups.\nThe worst is m=b: even at the lightest load`, got)
}

func TestLikeForLikeHasOnlyABoundUnderOverload(t *testing.T) {
	got := sloctl(t, "", compareBuilds+"@captures/gpu-day @captures/gpu-incident").stdout
	assert.Regexp(t, `server.ttft median +worse +77.7 ms +192.8 ms +\+148.2% +at least \+71.3%\n`, got)
	assert.NotRegexp(t, `\d{4}(\.\d)?%`, got)
	assert.Contains(t, got, "The runs were not sent the same traffic")
}

func TestARoundedChangeStaysOnItsSideOfTheTolerance(t *testing.T) {
	before := evenSpans("a", 300, always(10))
	got := compareSpans(t, "--slo server.ttft:60000", before, evenSpans("a", 300, always(11.004))).stdout
	assert.Equal(t, "Do not ship: the first token comes 10.04% later.", firstLine(got))
	assert.Regexp(t, `median +worse .* \+10.04% `, got)
}

func TestTheRoundedLowerBoundGivesTheSameReplicas(t *testing.T) {
	const line = "capacity --slo server.ttft:500 --target 0.9 @captures/build-old "
	lower := sloctl(t, "", line+"--json").objects(t)[0]["capacity_lower_rps"].(float64)
	for rate, replicas := range map[float64]int{9.9999 * lower: 10, 10.0001 * lower: 11} {
		_, plan, _ := strings.Cut(sloctl(t, "", line+fmt.Sprint("--rate ", rate)).stdout, "Plan by the lower bound, ")
		written, err := strconv.ParseFloat(strings.Fields(plan)[0], 64)
		require.NoError(t, err)
		assert.Contains(t, firstLine(plan), fmt.Sprint("it takes ", replicas, " replicas"))
		assert.InDelta(t, float64(replicas)-0.5, rate/written, 0.5)
	}
}

func TestABenchmarksMonotonicTimesAreNoDates(t *testing.T) {
	const requests = 600
	r := rand.New(rand.NewPCG(1, 2))
	starts, now := make([]string, requests), 86400.0
	for i := range starts {
		now += r.ExpFloat64() / 5
		starts[i] = fmt.Sprint(now)
	}
	list := func(value string) string { return strings.Repeat(value+",", requests-1) + value }
	result := fmt.Sprintf(`{"duration":120,"start_times":[%s],"ttfts":[%s],"latencies":[%s],"output_lens":[%s]}`, strings.Join(starts, ","), list("0.1"), list("1"), list("10"))
	const line = "capacity --goodput ttft:500 --target 0.9 - "
	text := sloctl(t, result, line).stdout
	assert.Regexp(t, `Busiest .* at one engine, for 60 s\n`, text)
	assert.NotContains(t, text, "1970")
	expect(t, sloctl(t, result, line+"--json").objects(t)[0], fields{"busiest/start": nil, "busiest/seconds": 60})
}
