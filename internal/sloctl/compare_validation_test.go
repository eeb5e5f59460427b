package sloctl

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var comparePairs = flag.Int("compare-pairs", 20, "how many pairs of simulated runs to compare for each load")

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
	s.Load = append(load, fleetsim.Phase{For: time.Minute})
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

// tallies count verdicts, and for each figure how often its change's interval held 0.
type tallies struct {
	verdicts map[any]int
	held     map[string]int
}

func tallyPairs(t *testing.T, compare func(seed uint64) result) tallies {
	all := tallies{map[any]int{}, map[string]int{}}
	reasons := map[string]int{}
	for i := range *comparePairs {
		got := compare(uint64(2 * i)).objects(t)[0]
		all.verdicts[got["verdict"]]++
		for _, reason := range got["reasons"].([]any) {
			words := strings.Fields(reason.(string))
			reasons[strings.Join(words[:2], " ")]++
		}
		for key, value := range got {
			name, isChange := strings.CutSuffix(key, "/change/interval")
			if !isChange {
				continue
			}
			if narrower, found := got[name+"/like_for_like/interval"]; found {
				value = narrower
			}
			lower, _ := value.([]any)[0].(float64)
			upper, _ := value.([]any)[1].(float64)
			name = strings.TrimPrefix(name, "figures/")
			all.held[name] += 0
			if lower <= 0 && 0 <= upper {
				all.held[name]++
			}
		}
	}
	t.Logf("verdicts %v, reasons %v", all.verdicts, reasons)
	return all
}

func (all tallies) assertNoChange(t *testing.T) {
	t.Logf("intervals that held: %v", all.held)
	assert.LessOrEqual(t, all.verdicts["worse"], *comparePairs/20)
	require.NotEmpty(t, all.held)
	assert.GreaterOrEqual(t, slices.Min(slices.Collect(maps.Values(all.held))), *comparePairs*9/10)
}

func TestCompareOnTheBatchingSimulator(t *testing.T) {
	for _, c := range []struct {
		name string
		load func(seed uint64) []fleetsim.Phase
		// overloads are too unlike each other to be called the same, or to show a small change.
		overloads bool
	}{
		{"light", func(uint64) []fleetsim.Phase { return steady(4, 200) }, false},
		{"busy", func(uint64) []fleetsim.Phase { return steady(12, 200) }, false},
		{"bursty", func(seed uint64) []fleetsim.Phase { return bursts(seed, 3, 13, 5*time.Second, 200) }, false},
		{"long bursts", func(seed uint64) []fleetsim.Phase { return bursts(seed, 3, 13, 20*time.Second, 1000) }, false},
		{"overloads", func(seed uint64) []fleetsim.Phase { return bursts(seed, 5, 24, 10*time.Second, 1000) }, true},
	} {
		run := func(seed uint64, slowdown float64) string { return finishedSpans(gpuScenario(seed, c.load(seed), slowdown)) }
		t.Run(c.name+"/no change", func(t *testing.T) {
			all := tallyPairs(t, func(seed uint64) result { return compareSpans(t, gpuPolicy, run(seed, 1), run(seed+1, 1)) })
			all.assertNoChange(t)
			if !c.overloads {
				assert.Greater(t, all.verdicts["same"], *comparePairs/2)
			}
		})
		t.Run(c.name+"/slower", func(t *testing.T) {
			all := tallyPairs(t, func(seed uint64) result { return compareSpans(t, gpuPolicy, run(seed, 1), run(seed+1, 1.2)) })
			assert.LessOrEqual(t, all.verdicts["same"]+all.verdicts["better"], *comparePairs/20)
			if !c.overloads {
				assert.GreaterOrEqual(t, all.verdicts["worse"], *comparePairs*9/10)
			}
		})
		t.Run(c.name+"/slower with the same arrivals", func(t *testing.T) {
			all := tallyPairs(t, func(seed uint64) result { return compareSpans(t, gpuPolicy, run(seed, 1), run(seed, 1.2)) })
			assert.GreaterOrEqual(t, all.verdicts["worse"], *comparePairs*9/10)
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
		s := gpuScenario(seed, slices.Insert(bursts(seed, 1, 6, 15*time.Second, 500), 0, fleetsim.Phase{For: 15 * time.Second}), 1)
		s.Engine.MaxBatch = 12
		s.Clients.Patience = 2 * time.Second
		s.Scraping.Interval = 15 * time.Second
		return recordedRun(t, s)
	}
	all := tallyPairs(t, func(seed uint64) result { return sloctl(t, "", "compare "+gpuPolicy+" "+run(seed)+" "+run(seed+1)) })
	all.assertNoChange(t)
	assert.Contains(t, all.held, "lost_requests")
}
