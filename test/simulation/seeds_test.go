package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var (
	first     = flag.Uint64("first", 1, "the first seed")
	seeds     = flag.Int("seeds", 300, "how many seeds to run")
	show      = flag.Int("show", 5, "how many failing seeds to print whole")
	evalEvery = flag.Uint64("eval-every", 3, "ask eval, which takes most of the time, only of seeds that this divides")
	keep      = flag.String("keep", "", "the absolute path of a folder in which to keep each run's files")
)

// enoughSeeds is the number from which the shares of the classes are steady.
const enoughSeeds = 200

func play(t *testing.T, s fleetsim.Scenario) *judgement {
	returned := false
	defer func() {
		if !returned {
			fmt.Printf("The test stopped in %v\n", s)
		}
	}()
	run := fleetsim.Simulate(s)
	var said answers
	askCollector(t, run, &said)
	if s.Seed%*evalEvery == 0 {
		askEval(t, run, &said)
	}
	returned = true
	return judge(run, said)
}

func TestRareSeeds(t *testing.T) {
	for seed, story := range map[uint64]string{
		3494: "late first tokens come while all that finish are slow",
		4056: "one replica's scrape comes long after the last span",
		4312: "the scrapes lack a request that has a span",
	} {
		assert.Empty(t, play(t, fleetsim.Draw(seed)).violations, story)
	}
}

func TestSeeds(t *testing.T) {
	results := playSeeds(t)
	t.Log(coverage(results))
	if len(results) >= enoughSeeds {
		assertTheCheckIsNotEmpty(t, results)
	}

	failed := slices.DeleteFunc(slices.Clone(results), func(r result) bool { return len(r.broken) == 0 })
	for _, r := range failed[:min(len(failed), *show)] {
		t.Log(r.report)
	}
	if len(failed) > 0 {
		t.Errorf("%d of %d seeds fail; see one with make simulate SEED=%d\n%s", len(failed), len(results), failed[0].scenario.Seed, failures(failed))
	} else if len(results) == 1 {
		t.Log(results[0].report)
	}
}

// playSeeds uses every core. Seeds are not subtests, which would print two lines each.
func playSeeds(t *testing.T) []result {
	results := make([]result, *seeds)
	var taken atomic.Int64
	var workers sync.WaitGroup
	for worker := range min(runtime.GOMAXPROCS(0), *seeds) {
		workers.Go(func() {
			t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
				for i := taken.Add(1) - 1; i < int64(*seeds); i = taken.Add(1) - 1 {
					results[i] = play(t, fleetsim.Draw(*first+uint64(i))).result()
				}
			})
		})
	}
	workers.Wait()
	return results
}

func assertTheCheckIsNotEmpty(t *testing.T, results []result) {
	shareOf := func(matches func(result) bool) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(results), func(r result) bool { return !matches(r) }))) / float64(len(results))
	}
	assert.Greater(t, shareOf(func(r result) bool { return r.class == healthy && r.doubt == noDoubt }), 0.2, "seeds that must pass")
	assert.Greater(t, shareOf(func(r result) bool { return r.class == failing }), 0.2, "seeds that must not pass")
	assert.Less(t, shareOf(func(r result) bool { return r.class == failingUnseen }), 0.15, "failing seeds that are exempt")
}
