package sloctl

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var (
	comparePairs = flag.Int("compare-pairs", 20, "how many pairs of simulated runs to compare for each load")
	compareLong  = flag.Bool("compare-long", false, "also compare the simulated runs of 1,000 requests")
)

const gpuPolicy = "--json --slo server.ttft:500 --slo server.tpot:50 --slo server.e2e:15000 --target 0.99"

func steady(rate, requests float64) []fleetsim.Phase {
	return []fleetsim.Phase{{For: time.Duration(requests / rate * float64(time.Second)), Rate: rate}}
}

// bursts are calm and busy spells in turn. Their lengths are drawn, so that no two seeds have the same load.
func bursts(seed uint64, calm, busy float64, spell time.Duration, requests float64) (phases []fleetsim.Phase) {
	r := rand.New(rand.NewPCG(seed, 1))
	for i := r.IntN(2); requests > 0; i++ {
		rate := []float64{calm, busy}[i%2]
		seconds := 1 + min(int(r.ExpFloat64()*spell.Seconds()), int(requests/rate))
		phases = append(phases, fleetsim.Phase{For: time.Duration(seconds) * time.Second, Rate: rate})
		requests -= rate * float64(seconds)
	}
	return phases
}

func gpuScenario(seed uint64, load []fleetsim.Phase, slowdown float64) fleetsim.Scenario {
	s := fleetsim.GPU()
	s.Seed = seed
	s.Load = slices.Concat(load, []fleetsim.Phase{{For: time.Minute}})
	for _, part := range []*time.Duration{&s.Engine.Step, &s.Engine.PerRunning, &s.Engine.PerPrefillToken} {
		*part = time.Duration(float64(*part) * slowdown)
	}
	return s
}

// finishedSpans are flat JSON lines, which are far quicker to read than a recording.
func finishedSpans(s fleetsim.Scenario) string {
	var text strings.Builder
	s.Scraping.Interval = time.Hour
	fleetsim.Stream(s, func(fleetsim.Event) {}, func(r *fleetsim.Request) {
		if r.Outcome == fleetsim.Met || r.Outcome == fleetsim.Slow {
			fmt.Fprintf(&text, `{"name":"llm_request","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"gen_ai.usage.prompt_tokens":%d,"gen_ai.usage.completion_tokens":%d,`+
				`"gen_ai.latency.time_to_first_token":%f,"gen_ai.latency.time_in_model_decode":%f,"gen_ai.latency.e2e":%f}}`+"\n",
				time.Hour+r.Arrival, time.Hour+r.End, r.PromptTokens, r.OutputTokens,
				(r.FirstToken - r.Arrival).Seconds(), (r.End - r.FirstToken).Seconds(), (r.End - r.Arrival).Seconds())
		}
	})
	return text.String()
}

// pairs are the JSON objects of many comparisons.
type pairs []map[string]any

func comparePairsOf(t *testing.T, compare func(seed uint64) result) (all pairs, verdicts map[any]int) {
	verdicts = map[any]int{}
	for i := range *comparePairs {
		got := compare(uint64(2 * i)).objects(t)[0]
		all = append(all, got)
		verdicts[got["verdict"]]++
	}
	t.Logf("verdicts: %v", verdicts)
	return all, verdicts
}

// held counts the pairs in which an interval holds the truth.
func (all pairs) held(path string, truth float64) (count int) {
	for _, got := range all {
		ends := got[path+"/interval"].([]any)
		lower, hasLower := ends[0].(float64)
		upper, hasUpper := ends[1].(float64)
		if (!hasLower || lower <= truth) && (!hasUpper || truth <= upper) {
			count++
		}
	}
	return count
}

// usual stands for a figure's true value: the median of all the runs'.
func (all pairs) usual(figure string) float64 {
	var values []float64
	for _, got := range all {
		values = append(values, got[figure+"/old/lower"].(float64), got[figure+"/new/lower"].(float64))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// assertIntervalsHold is for pairs with no real change.
func (all pairs) assertIntervalsHold(t *testing.T) {
	ofChanges := map[string]int{}
	ofRuns := map[string]int{}
	for key := range all[0] {
		if path, found := strings.CutSuffix(key, "/interval"); found {
			figure, part := filepath.Split(path)
			figure = filepath.Clean(figure)
			if part == "old" || part == "new" {
				ofRuns[figure] += all.held(path, all.usual(figure))
			} else {
				ofChanges[path] = all.held(path, 0)
			}
		}
	}
	require.NotEmpty(t, ofChanges)
	t.Logf("held at least %d times for a change; for a run, of twice as many: %v", slices.Min(slices.Collect(maps.Values(ofChanges))), ofRuns)
	for path, count := range ofChanges {
		assert.GreaterOrEqual(t, count, len(all)*9/10, path)
	}
	for figure, count := range ofRuns {
		assert.GreaterOrEqual(t, count, 2*len(all)*9/10, figure)
	}
}

func TestCompareOnTheBatchingSimulator(t *testing.T) {
	for _, c := range []struct {
		name string
		load func(seed uint64) []fleetsim.Phase
		// overloads are too unlike each other to be called the same, or to show a small change.
		overloads bool
		long      bool
	}{
		{"light", func(uint64) []fleetsim.Phase { return steady(4, 200) }, false, false},
		{"busy", func(uint64) []fleetsim.Phase { return steady(12, 200) }, false, false},
		{"bursty", func(seed uint64) []fleetsim.Phase { return bursts(seed, 3, 13, 5*time.Second, 200) }, false, false},
		{"long bursts", func(seed uint64) []fleetsim.Phase { return bursts(seed, 3, 13, 20*time.Second, 1000) }, false, true},
		{"overloads", func(seed uint64) []fleetsim.Phase { return bursts(seed, 5, 24, 10*time.Second, 1000) }, true, true},
	} {
		if c.long && !*compareLong {
			continue
		}
		run := func(seed uint64, slowdown float64) string {
			return finishedSpans(gpuScenario(seed, c.load(seed), slowdown))
		}
		t.Run(c.name+"/no change", func(t *testing.T) {
			all, verdicts := comparePairsOf(t, func(seed uint64) result { return compareSpans(t, gpuPolicy, run(seed, 1), run(seed+1, 1)) })
			all.assertIntervalsHold(t)
			assert.LessOrEqual(t, verdicts["worse"], *comparePairs/20)
			if !c.overloads {
				assert.Greater(t, verdicts["same"], *comparePairs/2)
			}
		})
		t.Run(c.name+"/slower", func(t *testing.T) {
			_, verdicts := comparePairsOf(t, func(seed uint64) result { return compareSpans(t, gpuPolicy, run(seed, 1), run(seed+1, 1.2)) })
			assert.LessOrEqual(t, verdicts["same"]+verdicts["better"], *comparePairs/20)
			if !c.overloads {
				assert.GreaterOrEqual(t, verdicts["worse"], *comparePairs*9/10)
			}
		})
		t.Run(c.name+"/slower with the same arrivals", func(t *testing.T) {
			_, verdicts := comparePairsOf(t, func(seed uint64) result { return compareSpans(t, gpuPolicy, run(seed, 1), run(seed, 1.2)) })
			assert.GreaterOrEqual(t, verdicts["worse"], *comparePairs*9/10)
		})
	}
}

func recordedRun(t *testing.T, s fleetsim.Scenario) string {
	folder := t.TempDir()
	require.NoError(t, fleetsim.Simulate(s).WriteFiles(folder, time.Unix(1_790_000_000, 0)))
	return folder
}

func TestLossesInSpellsAreNotAChange(t *testing.T) {
	run := func(seed uint64) string {
		s := gpuScenario(seed, slices.Insert(bursts(seed, 1, 5, 15*time.Second, 300), 0, fleetsim.Phase{For: 15 * time.Second}), 1)
		s.Engine.MaxBatch = 12
		s.Clients.Patience = 2 * time.Second
		s.Scraping.Interval = 15 * time.Second
		return recordedRun(t, s)
	}
	all, verdicts := comparePairsOf(t, func(seed uint64) result { return sloctl(t, "", "compare "+gpuPolicy+" "+run(seed)+" "+run(seed+1)) })
	all.assertIntervalsHold(t)
	assert.LessOrEqual(t, verdicts["worse"], *comparePairs/20)
	assert.Contains(t, all[0], "figures/lost_requests/verdict")
}

func TestStopButtonsDoNotHoldUpAVerdict(t *testing.T) {
	run := func(seed uint64, stopButtons float64) string {
		s := gpuScenario(seed, slices.Insert(steady(4, 500), 0, fleetsim.Phase{For: 15 * time.Second}), 1)
		s.Clients.StopButtons = stopButtons
		return recordedRun(t, s)
	}
	old := run(1, 0.05)
	for stopButtons, verdict := range map[float64]string{0.07: "same", 0.4: "worse"} {
		expect(t, sloctl(t, "", "compare "+gpuPolicy+" "+old+" "+run(2, stopButtons)).objects(t)[0], fields{"verdict": verdict})
	}
}

func TestACrashIsNotADifferenceInLoad(t *testing.T) {
	healthy := fleetsim.Default()
	crashing := fleetsim.Default()
	crashing.Faults = []fleetsim.Fault{{Kind: fleetsim.Crash, At: time.Minute, For: 90 * time.Second}}
	got := sloctl(t, "", "compare --gate --slo server.ttft:1000 "+recordedRun(t, healthy)+" "+recordedRun(t, crashing))
	assert.Equal(t, exitFailed, got.code, got.stdout)
	assert.NotContains(t, got.stderr, "differ")
	assert.NotContains(t, compareSpans(t, "--slo server.ttft:1000", finishedSpans(healthy), finishedSpans(crashing)).stderr, "differ")
}

func TestALongerPromptIsNotTheBuildsDoing(t *testing.T) {
	before := gpuScenario(1, steady(4, 400), 1)
	after := gpuScenario(2, steady(4, 400), 1)
	after.Clients.PromptTokens = before.Clients.PromptTokens * 13 / 10
	got := compareSpans(t, gpuPolicy, finishedSpans(before), finishedSpans(after)).objects(t)[0]
	expect(t, got, fields{"verdict": "same", "paired": false})
	assert.Less(t, got["figures/server.ttft_median/like_for_like/lower"], got["figures/server.ttft_median/change/lower"].(float64)/2)
}

func TestTwinsShowAFallInAttainment(t *testing.T) {
	run := func(slowdown float64) string { return finishedSpans(gpuScenario(1, steady(12, 200), slowdown)) }
	const flags = "--json --slo server.tpot:30 --target 0.99"
	expect(t, compareSpans(t, flags, run(1), run(1.2)).objects(t)[0], fields{"paired": true, "figures/attainment/verdict": "worse", "figures/server.tpot_median/verdict": "worse"})
	expect(t, compareSpans(t, flags, run(1.2), run(1.2)).objects(t)[0], fields{"verdict": "same"})
}

func TestWorkloadsThatShareNoLengthsAreComparedAsTheyAre(t *testing.T) {
	before := gpuScenario(1, steady(2, 200), 1)
	after := gpuScenario(2, steady(2, 200), 1)
	after.Clients.PromptTokens = 4 * before.Clients.PromptTokens
	got := compareSpans(t, gpuPolicy, finishedSpans(before), finishedSpans(after))
	expect(t, got.objects(t)[0], fields{"figures/server.ttft_median/verdict": "worse"})
	assert.Contains(t, got.stderr, "the prompt lengths differ")
}
