package fleetsim

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func simulate(dialect Dialect, change func(*Scenario)) *Run {
	s := Default()
	s.Dialect = dialect
	change(&s)
	return Simulate(s)
}

func with(faults ...Fault) func(*Scenario) { return func(s *Scenario) { s.Faults = faults } }

func (r *Run) count(outcomes ...Outcome) (count float64) {
	for _, request := range r.Requests {
		if slices.Contains(outcomes, request.Outcome) {
			count++
		}
	}
	return count
}

func (r *Run) spanCount() (count float64) {
	for _, e := range r.Events {
		if e.Spans != nil {
			count += float64(e.Spans.Traces(start).SpanCount())
		}
	}
	return count
}

func (r *Run) blindSpots() map[BlindSpot]float64 {
	counts := map[BlindSpot]float64{}
	for _, request := range r.Requests {
		counts[request.BlindSpot]++
	}
	return counts
}

// valueAt reads the text of the last answer before a time, and adds up a metric's series. A histogram gives its count.
func (r *Run) valueAt(t *testing.T, at time.Duration, name string) (sum float64) {
	var last *Scrape
	for _, e := range r.Events {
		if e.Scrape != nil && e.Scrape.Answered && e.At <= at {
			last = e.Scrape.Scrape
		}
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(last.Text(start)))
	require.NoError(t, err)
	for _, m := range families[name].GetMetric() {
		sum += m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
	}
	return sum
}

func (r *Run) final(t *testing.T, name string) float64 {
	return r.valueAt(t, r.Scenario.Length(), name)
}

func TestASeedGivesTheSameRunEachTime(t *testing.T) {
	record := func(seed uint64) (text []byte) {
		for _, e := range Simulate(Draw(seed)).Events {
			if e.Scrape != nil {
				text = append(text, e.Scrape.Text(start)...)
			}
		}
		return text
	}
	assert.Equal(t, record(1), record(1))
	assert.NotEqual(t, record(1), record(2))
}

func TestDrawnRunsAreWholeAndCoverEveryCase(t *testing.T) {
	kinds, outcomes, dialects := map[Kind]bool{}, map[Outcome]bool{}, map[Dialect]bool{}
	for seed := range uint64(200) {
		run := Simulate(Draw(seed))
		require.True(t, slices.IsSortedFunc(run.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) }), run.Scenario)
		settled, calls := map[[2]int]bool{}, map[int]bool{}
		for _, r := range run.Requests {
			settled[[2]int{r.Call, r.Choice}] = true
			calls[r.Call] = true
			outcomes[r.Outcome] = true
		}
		require.Len(t, settled, len(run.Requests), "no request ends twice: %v", run.Scenario)
		require.Len(t, calls, run.Requests[0].service.world.calls, "every call ends: %v", run.Scenario)
		for _, incident := range run.Incidents {
			kinds[incident.Kind] = true
		}
		dialects[run.Scenario.Dialect] = true
	}
	assert.Len(t, kinds, 15)
	assert.Len(t, outcomes, 11)
	assert.Len(t, dialects, len(Dialects))
}

func TestAHealthyEngineCountsEachRequestOnce(t *testing.T) {
	for _, dialect := range Dialects {
		run := simulate(dialect, with())
		names, sent := dialect.facts().names, float64(len(run.Requests))
		assert.InEpsilon(t, 3*180, sent, 0.15, dialect)
		assert.Equal(t, sent, run.count(Met), dialect)
		assert.Equal(t, sent, run.final(t, names.ttft.name), dialect)
		assert.Equal(t, sent, run.final(t, names.e2e.name), dialect)
		assert.Equal(t, sent, run.blindSpots()[Visible], dialect)
		if dialect != RustVLLM {
			assert.Equal(t, sent, run.spanCount(), dialect)
		}
	}
}

func TestALoneRequestTakesWhatTheModelSays(t *testing.T) {
	run := simulate(VLLM, func(s *Scenario) { s.Load = []Phase{{For: time.Hour, Rate: 0.001}} })
	engine, r := run.Scenario.Engine, run.Requests[0]
	step := engine.Step + engine.PerRunning
	assert.Equal(t, step+engine.PerPrefillToken*time.Duration(r.PromptTokens), r.FirstToken-r.Arrival)
	assert.Equal(t, step*time.Duration(r.OutputTokens-1), r.End-r.FirstToken)
}

func TestEachDialectShowsLeaversInItsOwnWay(t *testing.T) {
	stopButtons := func(s *Scenario) { s.Clients.StopButtons = 0.2 }

	run := simulate(VLLM, stopButtons)
	require.Positive(t, run.count(Stopped))
	assert.Equal(t, run.count(Stopped), run.final(t, "http_requests_total")-run.final(t, "vllm:request_params_n"))
	assert.Equal(t, run.count(Met), run.spanCount())

	run = simulate(RustVLLM, stopButtons)
	assert.Equal(t, run.count(Met, Stopped), run.final(t, "vllm:request_success_total"))
	assert.Greater(t, run.valueAt(t, time.Minute, "http_requests_total"), run.valueAt(t, time.Minute, "vllm:request_success_total"))

	run = simulate(SGLang, stopButtons)
	require.Positive(t, run.count(Failed))
	assert.Equal(t, run.count(Failed), run.final(t, "sglang:num_aborted_requests_total"))

	run = simulate(TensorRT, stopButtons)
	assert.Equal(t, run.count(Stopped), run.blindSpots()[UncountedLeaver])
}

func TestSomeGaugesStayUpInAnIdleEngine(t *testing.T) {
	allStop := func(s *Scenario) { s.Clients.StopButtons = 1 }
	assert.Zero(t, simulate(VLLM, allStop).final(t, "vllm:num_requests_running"))
	assert.Positive(t, simulate(OldVLLM, allStop).final(t, "vllm:num_requests_running"))
	assert.Positive(t, simulate(TensorRT, with()).final(t, "trtllm_num_requests_running"))

	run := simulate(SGLang, with())
	assert.Positive(t, run.valueAt(t, 235*time.Second, "sglang:num_running_reqs"))
	assert.Zero(t, run.final(t, "sglang:num_running_reqs"))
}

func TestAHangFreezesTheGaugesAndStarvationDoesNot(t *testing.T) {
	hung := simulate(VLLM, with(Fault{Kind: Hang, At: 2 * time.Minute}))
	assert.Greater(t, hung.count(Overdue), 200.0)
	assert.Less(t, hung.final(t, "vllm:num_requests_waiting"), 3.0)
	assert.Zero(t, hung.blindSpots()[SilentHang])
	assert.InDelta(t, 121.5, hung.Incidents[0].FirstHarm.Seconds(), 1)

	starved := simulate(VLLM, with(Fault{Kind: Starvation, At: 2 * time.Minute}))
	assert.Equal(t, starved.count(Overdue), starved.final(t, "vllm:num_requests_waiting"))
	assert.Greater(t, starved.final(t, "vllm:generation_tokens_total"), starved.valueAt(t, 4*time.Minute, "vllm:generation_tokens_total"))

	idle := simulate(VLLM, with(Fault{Kind: Hang, At: 20 * time.Second}))
	assert.Equal(t, map[BlindSpot]float64{SilentHang: idle.count(Overdue)}, idle.blindSpots())
}

func TestACrashLosesRequestsAndUnsentSpans(t *testing.T) {
	run := simulate(VLLM, with(Fault{Kind: Crash, At: 104 * time.Second, For: time.Minute}))
	assert.Positive(t, run.count(Killed))
	assert.InEpsilon(t, 3*60, run.count(TurnedAway), 0.2)
	assert.Less(t, run.spanCount(), run.count(Met))
	assert.Less(t, run.final(t, "vllm:request_success_total"), run.count(Met)/2)
	assert.Zero(t, run.blindSpots()[RateRoseInOutage])
}

func TestARollingUpdateLosesNothingAndEndsTheOldSeries(t *testing.T) {
	run := simulate(VLLM, with(Fault{Kind: RollingUpdate, At: time.Minute, For: 20 * time.Second}))
	assert.Equal(t, float64(len(run.Requests)), run.count(Met))
	assert.Equal(t, run.count(Met), run.spanCount())
	assert.Zero(t, run.Incidents[0].FirstHarm)

	var last *Delivery
	for _, e := range run.Events {
		if e.Scrape != nil && e.Scrape.Pod.Name == "chat-1" {
			last = e.Scrape
		}
	}
	var ended []string
	for metric := range walk.Metrics(last.Metrics(start)) {
		for _, point := range walk.Numbers(metric).All() {
			assert.True(t, point.Flags().NoRecordedValue(), metric.Name())
			ended = append(ended, metric.Name())
		}
	}
	assert.Contains(t, ended, "up")
}

func TestRaysAgentKeepsADeadReplicasCountsAndDropsItsGauges(t *testing.T) {
	run := simulate(Ray, with(Fault{Kind: Crash, At: 2 * time.Minute}))
	assert.Positive(t, run.valueAt(t, 135*time.Second, "ray_vllm_num_requests_running"))
	assert.Equal(t, run.count(Met), run.final(t, "ray_vllm_request_success_total"))
	last := run.Events[len(run.Events)-1].Scrape
	assert.True(t, last.Answered)
	assert.False(t, strings.Contains(string(last.Text(start)), "num_requests_running"))
}

func TestSeparatePrefillMakesTwoSpansOfOneRequest(t *testing.T) {
	run := simulate(VLLM, func(s *Scenario) { s.Models[0].PrefillReplicas = 1 })
	assert.Equal(t, 2*run.count(Met), run.spanCount())
}

func TestAFullCachePreempts(t *testing.T) {
	run := simulate(VLLM, with(Fault{Kind: CachePressure, At: time.Minute, For: time.Minute, Factor: 50}))
	assert.Positive(t, run.final(t, "vllm:num_preemptions_total"))
	assert.Positive(t, run.count(Slow))
}

func TestNothingReachesAStoppedCollectorAndNoSpanIsLost(t *testing.T) {
	run := simulate(VLLM, with(Fault{Kind: CollectorRestartInScrape, At: time.Minute, For: 20 * time.Second}))
	stop := slices.IndexFunc(run.Events, func(e Event) bool { return e.Collector == CollectorStops })
	piece := run.Events[stop-1].Scrape
	assert.Less(t, len(piece.part), len(piece.series))
	assert.Equal(t, CollectorStarts, run.Events[stop+1].Collector)
	assert.Equal(t, run.count(Met), run.spanCount())
}
