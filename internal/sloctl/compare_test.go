package sloctl

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const compareBuilds = "compare --slo server.ttft:500 --slo server.tpot:50 --target 0.99 "

// simulatedRun is an engine whose slow spells last for many requests, if rho is near 1.
type simulatedRun struct {
	requests          int
	rho, slower, rate float64
	model             string
	prompt            int
}

func (s simulatedRun) spans(r *rand.Rand) string {
	var text strings.Builder
	level := r.NormFloat64()
	for i := range s.requests {
		level = s.rho*level + math.Sqrt(1-s.rho*s.rho)*r.NormFloat64()
		start := int64(1e9 * float64(i+1) / (1 + s.rate))
		fmt.Fprintf(&text, `{"name":"llm_request","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"m":%q,"gen_ai.usage.prompt_tokens":%d,"gen_ai.latency.time_to_first_token":%.4f}}`+"\n",
			start, start+1e9, s.model, 100+s.prompt, 0.1*(1+s.slower)*math.Exp(0.4*level+0.2*r.NormFloat64()))
	}
	return text.String()
}

func compareSpans(t *testing.T, flags, before, after string) result {
	return sloctl(t, after, "compare "+flags+" "+fixture.Write(t, "old.jsonl", before)+" -")
}

func TestCompareFindsTheSlowerBuild(t *testing.T) {
	const noWorse = "The new run is no worse: nothing changed by more than both its noise and the tolerance."
	for _, c := range []struct {
		runs, answer string
		code         int
	}{
		{"@captures/build-old @captures/build-slower", "Do not ship: tokens come 22% slower.", exitFailed},
		{"@captures/build-slower @captures/build-old", "The new run is better: tokens come 18% sooner.", exitOK},
		{"@captures/build-old @captures/build-old", noWorse, exitOK},
		{"--tolerance 0.5 @captures/build-old @captures/build-slower", noWorse, exitOK},
	} {
		got := sloctl(t, "", compareBuilds+"--gate "+c.runs)
		assert.Equal(t, c.code, got.code, c.runs)
		assert.Equal(t, c.answer, firstLine(got.stdout))
		assert.NotContains(t, got.stderr, "differ")
		assert.Equal(t, got, sloctl(t, "", compareBuilds+"--gate "+c.runs))
	}
	got := sloctl(t, "", compareBuilds+"--json @captures/build-old @captures/build-slower").objects(t)[0]
	expect(t, got, fields{"verdict": "worse", "requests/old": 451, "requests/new": 458, "figures/attainment/verdict": "same", "figures/offered_attainment/new/lower": 1})
	assert.InDelta(t, 18.0, got["figures/server.tpot_median/old/lower"], 0.1)
	assert.InDelta(t, 22.0, got["figures/server.tpot_median/new/lower"], 0.1)
}

func TestABuildThatCrashesOrLosesRequestsIsWorse(t *testing.T) {
	for run, figure := range map[string]string{"crash": "outage", "timeouts": "lost_requests", "incident": "lost_requests"} {
		got := sloctl(t, "", "compare --json --slo server.ttft:60000 @captures/build-slower @captures/"+run).objects(t)[0]
		expect(t, got, fields{"verdict": "worse", "figures/attainment/new/lower": 1, "figures/" + figure + "/verdict": "worse"})
	}
}

func TestHalvesOfOneRunAreNotWorse(t *testing.T) {
	for _, run := range []string{"steady", "build-old", "build-slower"} {
		lines := slices.Collect(strings.Lines(fixture.Read(t, "captures", run, "spans.jsonl.gz")))
		first, second := strings.Join(lines[:len(lines)/2], ""), strings.Join(lines[len(lines)/2:], "")
		for _, halves := range [][2]string{{first, second}, {second, first}} {
			got := compareSpans(t, "--json --slo server.ttft:150 --slo server.tpot:25 --slo server.e2e:4500", halves[0], halves[1]).objects(t)[0]
			assert.Greater(t, got["requests/new"], 100.0)
			assert.Contains(t, []string{"same", "unknown"}, got["verdict"], run)
		}
	}
}

func TestCompareSeldomMistakesNoiseForAChange(t *testing.T) {
	const runs = 20
	verdicts := func(rho, slower float64) map[any]int {
		r, counts := rand.New(rand.NewPCG(1, 2)), map[any]int{}
		for range runs {
			before, after := simulatedRun{requests: 500, rho: rho}, simulatedRun{requests: 500, rho: rho, slower: slower}
			counts[compareSpans(t, "--json --slo server.ttft:200 --target 0.9", before.spans(r), after.spans(r)).objects(t)[0]["verdict"]]++
		}
		t.Logf("rho %v, slower by %v: %v", rho, slower, counts)
		return counts
	}
	for _, rho := range []float64{0, 0.9, 0.98} {
		assert.LessOrEqual(t, verdicts(rho, 0)["worse"], runs/20)
	}
	assert.GreaterOrEqual(t, verdicts(0, 0.25)["worse"], runs*9/10)
	assert.Less(t, verdicts(0.9, 0.5)["same"], runs/10)
}

func TestCompareNeverPassesOnSilence(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	a, b := simulatedRun{requests: 500, model: "a"}.spans(r), simulatedRun{requests: 500, model: "b"}.spans(r)
	few := simulatedRun{requests: 20}.spans(r)
	unjudged := strings.Repeat(`{"name":"llm_request","end_unix_ns":1,"attributes":{"m":"a","gen_ai.latency.e2e":1}}`+"\n", 10)
	const flags = "--gate --slo server.ttft:900 --target 0.99 --by m"
	require.Equal(t, exitOK, compareSpans(t, flags, a+b, a+b).code)
	for why, runs := range map[string][2]string{
		"m=b: the new run has no requests": {a + b, a},
		"m=b: the old run has no requests": {a, a + b},
		"too few requests":                 {few, few},
		"10 requests could not be judged":  {a, a + unjudged},
		"new run: ":                        {a, a + `{"name":"llm_req`},
	} {
		got := compareSpans(t, flags, runs[0], runs[1])
		assert.Equal(t, exitUndecided, got.code, why)
		assert.Regexp(t, "gate undecided: .*"+why, got.stderr)
	}
	for _, runs := range []string{"@captures/build-old @captures/build-old/spans.jsonl.gz", "@captures/build-old/scrapes @captures/build-old/scrapes"} {
		assert.Equal(t, exitUndecided, sloctl(t, "", "compare --gate --slo server.ttft:500 "+runs).code, runs)
	}
}

func TestRunsWithNoArrivalTimesAreNotPaired(t *testing.T) {
	got := sloctl(t, "", "compare --json --slo server.ttft:500 @captures/build-old/scrapes @captures/build-slower/scrapes").objects(t)[0]
	expect(t, got, fields{"paired": false})

	before := benchSweep(t, map[string]float64{`"request_rate":2`: 0.1}, "a")
	after := benchSweep(t, map[string]float64{`"request_rate":2`: 0.9}, "b")
	got = sloctl(t, "", "compare --json --goodput ttft:500 --target 0.9 "+before+" "+after).objects(t)[0]
	expect(t, got, fields{"paired": false, "verdict": "worse"})
}

func TestCompareWarnsOfUnlikeWorkloads(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	got := compareSpans(t, "--slo server.ttft:900", simulatedRun{requests: 200}.spans(r), simulatedRun{requests: 200, rate: 1, prompt: 100}.spans(r))
	assert.Contains(t, got.stderr, "the load differs: 1 requests a second in the old run and 1.99 in the new")
	assert.Contains(t, got.stderr, "the prompt lengths differ: 100 tokens on average in the old run and 200 in the new")
}

// benchSweep is a folder of results of 60 requests, one for each setting.
func benchSweep(t *testing.T, ttftBySetting map[string]float64, names ...string) string {
	folder := t.TempDir()
	list := func(value any) string { return strings.Repeat(fmt.Sprint(value, ","), 59) + fmt.Sprint(value) }
	for i, setting := range slices.Sorted(maps.Keys(ttftBySetting)) {
		text := fmt.Sprintf(`{%s,"duration":30,"ttfts":[%s],"latencies":[%s],"output_lens":[%s]}`, setting, list(ttftBySetting[setting]), list(2), list(10))
		require.NoError(t, os.WriteFile(filepath.Join(folder, names[i]+".json"), []byte(text), 0o600))
	}
	return folder
}

func TestSweepsArePairedByRateAndConcurrency(t *testing.T) {
	const slow, fast, closed = `"request_rate":2,"max_concurrency":null`, `"request_rate":4.0`, `"request_rate":"inf","max_concurrency":4`
	before := benchSweep(t, map[string]float64{slow: 0.1, fast: 0.2, closed: 0.3}, "a", "b", "c")
	after := benchSweep(t, map[string]float64{slow: 0.1, fast: 0.9, closed: 0.3}, "c", "x", "a")
	const flags = "compare --goodput ttft:500 --target 0.9 "
	verdicts := map[any]any{}
	for _, got := range sloctl(t, "", flags+"--json "+before+" "+after).objects(t) {
		verdicts[got["load"]] = got["verdict"]
		assert.Equal(t, "worse", got["overall_verdict"])
	}
	assert.Equal(t, map[any]any{"rate 2": "same", "rate 4": "worse", "concurrency 4": "same"}, verdicts)
	assert.Regexp(t, `^Do not ship: the new run is worse for 1 of 3 groups.\nThe worst is \S+ \(rate 4\): 0.0% of the recorded requests`, sloctl(t, "", flags+before+" "+after).stdout)
}

// With a fixed number of clients, a slower engine is sent less. That must not explain its slowness away.
func TestASlowerBuildIsWorseWhereClientsWaitForEachAnswer(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	run := func(slowdown float64) string {
		var text strings.Builder
		now := 1.0
		for i := range 300 {
			seconds := slowdown * math.Exp(0.15*math.Sin(float64(i)/3)+0.02*r.NormFloat64())
			fmt.Fprintf(&text, `{"name":"llm_request","start_unix_ns":%.0f,"end_unix_ns":%.0f,"attributes":{"gen_ai.latency.e2e":%f}}`+"\n", now*1e9, (now+seconds)*1e9, seconds)
			now += seconds
		}
		return text.String()
	}
	assert.Equal(t, exitFailed, compareSpans(t, "--gate --slo server.e2e:9000", run(1), run(1.2)).code)
}

func TestCompareRefusesBadUsageAndInput(t *testing.T) {
	const run = " @captures/build-old"
	data := fixture.Write(t, "spans.jsonl", flatSpans("1"))
	for args, code := range map[string]int{
		run: exitUsage, run + run + run: exitUsage, "- -": exitUsage, "--tolerance 10" + run + run: exitUsage, "--tolerance NaN" + run + run: exitUsage,
		"--html " + data + run + run: exitUsage, run + " " + filepath.Join(t.TempDir(), "absent"): exitInput,
	} {
		assert.Equal(t, code, sloctl(t, "", compareBuilds+args).code, args)
	}
	kept, err := os.ReadFile(data)
	require.NoError(t, err)
	assert.Equal(t, flatSpans("1"), string(kept))
}
