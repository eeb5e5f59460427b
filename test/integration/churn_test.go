package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

const (
	chat = "chat"
	// troubleAt is when something happens to threePods. By then the rules have five minutes of traffic.
	troubleAt = 6 * time.Minute
)

// threePods serve one model, whose traffic goes on for so long after troubleAt.
func threePods(after time.Duration, faults ...fleetsim.Fault) fleetsim.Scenario {
	s := fleetsim.Default()
	s.Models[0].Replicas = 3
	s.Clients.OutputTokens = 300 // No engine is ever idle, so a hang shows in its gauges.
	s.Scraping.Interval = 15 * time.Second
	s.Load = []fleetsim.Phase{{For: 30 * time.Second}, {For: troubleAt - 30*time.Second + after, Rate: 3}}
	s.Faults = faults
	return s
}

// toEachPod gives the faults to each of threePods. A scale-down deletes a pod that has crashed.
func toEachPod(faults ...fleetsim.Fault) (all []fleetsim.Fault) {
	for _, f := range faults {
		for f.Replica = range 3 {
			all = append(all, f)
		}
	}
	return all
}

var neverStart = toEachPod(fleetsim.Fault{Kind: fleetsim.Replacement, At: troubleAt})

func TestPodsThatNeverStartPageAndSpendTheBudget(t *testing.T) {
	for name, faults := range map[string][]fleetsim.Fault{
		"the new pods refuse scrapes":  neverStart,
		"the new pods have no address": toEachPod(fleetsim.Fault{Kind: fleetsim.Crash, At: troubleAt}, fleetsim.Fault{Kind: fleetsim.ScaleDown, At: troubleAt}),
	} {
		t.Run(name, func(t *testing.T) {
			inEachLayout(t, threePods(22*time.Minute, faults...), func(t *testing.T, h history) {
				t.Log("paged after", h.requirePage(chat, troubleAt, h.end()))
				budgetLeft := func(at time.Duration) float64 {
					left := h.query("min(slo:error_budget_left:ratio_30d)", at)
					require.Len(t, left, 1)
					return left[0].F
				}
				assert.InDelta(t, 1, budgetLeft(troubleAt), 0.001)
				if strings.HasSuffix(t.Name(), string(sidecars)) {
					return // The sidecars went with their pods, which the rules cannot tell from lost Collectors. That spends nothing.
				}
				assert.NotContains(t, h.firedBy(h.end(), "page"), "SLOUnwatched")
				// Four fifths of the run's requests were lost, and the target allows a hundredth. The budget takes them in every five minutes.
				const spent = 0.8 / 0.01
				assert.InDelta(t, 0.85, (1-budgetLeft(h.end()))/spent, 0.2)
			})
		})
	}
}

func TestAPageOutlivesItsEvidence(t *testing.T) {
	const lostAt = troubleAt + 3*time.Minute
	crash, hang := fleetsim.Fault{Kind: fleetsim.Crash, At: troubleAt}, fleetsim.Fault{Kind: fleetsim.Hang, At: troubleAt}
	collectorLost := fleetsim.Fault{Kind: fleetsim.CollectorRestart, At: lostAt, For: never}
	for name, faults := range map[string][]fleetsim.Fault{
		"crashed pods are deleted":           toEachPod(crash, fleetsim.Fault{Kind: fleetsim.ScaleDown, At: lostAt}),
		"the Collector is lost in an outage": append(toEachPod(crash), collectorLost),
		"the Collector is lost in a stall":   {hang, collectorLost},
		"the Collector restarts in an outage": append(toEachPod(crash),
			fleetsim.Fault{Kind: fleetsim.CollectorRestart, At: lostAt, For: 20 * time.Second}),
	} {
		t.Run(name, func(t *testing.T) {
			inEachLayout(t, threePods(15*time.Minute, faults...), func(_ *testing.T, h history) { h.requirePage(chat, troubleAt, h.end()) })
		})
	}
}

func TestAPageResolvesOnceEnginesServe(t *testing.T) {
	const outage = 3 * time.Minute
	s := threePods(outage+7*time.Minute, toEachPod(fleetsim.Fault{Kind: fleetsim.Replacement, At: troubleAt, For: outage})...)
	inEachLayout(t, s, func(t *testing.T, h history) {
		h.requirePage(chat, troubleAt, troubleAt+outage)
		assert.False(t, h.steps[len(h.steps)-1].pages(chat), h.String())
	})
}

func TestRoutineNeverPages(t *testing.T) {
	const after, idleAt = 8 * time.Minute, troubleAt + 6*time.Minute
	idle := func(faults ...fleetsim.Fault) fleetsim.Scenario {
		s := threePods(0, faults...)
		s.Load = append(s.Load, fleetsim.Phase{For: idleAt - troubleAt + after})
		return s
	}
	stopButtons := threePods(after)
	stopButtons.Clients.StopButtons = 0.3
	for name, s := range map[string]fleetsim.Scenario{
		"stop buttons":          stopButtons,
		"a rolling update":      threePods(after, fleetsim.Fault{Kind: fleetsim.RollingUpdate, At: troubleAt, For: 30 * time.Second}),
		"a scale-down":          threePods(after, fleetsim.Fault{Kind: fleetsim.ScaleDown, At: troubleAt}),
		"a Collector's restart": threePods(after, fleetsim.Fault{Kind: fleetsim.CollectorRestart, At: troubleAt, For: 20 * time.Second}),
		"scale to zero":         idle(fleetsim.Fault{Kind: fleetsim.ScaleToZero, At: idleAt}),
		"scale to zero takes 60 s": idle(toEachPod(
			fleetsim.Fault{Kind: fleetsim.Crash, At: idleAt}, fleetsim.Fault{Kind: fleetsim.ScaleDown, At: idleAt + time.Minute})...),
	} {
		t.Run(name, func(t *testing.T) {
			inEachLayout(t, s, func(t *testing.T, h history) { assert.Empty(t, h.firedBy(h.end(), "page"), h.String()) })
		})
	}
}

func TestTheRulesOfAnEarlierReleaseStillFire(t *testing.T) {
	rules := fixture.Write(t, "rules.yaml", fixture.Read(t, "rules-0527614.yaml.gz"))
	for name, c := range map[string]struct {
		faults []fleetsim.Fault
		pages  []string
	}{
		"all is well":        {},
		"every engine dies":  {toEachPod(fleetsim.Fault{Kind: fleetsim.Crash, At: troubleAt}), []string{"SLOOutage"}},
		"one engine hangs":   {[]fleetsim.Fault{{Kind: fleetsim.Hang, At: troubleAt}}, []string{"SLOEngineStalled"}},
		"every engine slows": {toEachPod(fleetsim.Fault{Kind: fleetsim.Slowdown, At: troubleAt, Factor: 12}), []string{"SLOAcuteBurn", "SLOFastBurn", "SLOSustainedBurn"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := evaluate(t, rules, central.scrape(t, fleetsim.Simulate(threePods(12*time.Minute, c.faults...))))
			require.NotEmpty(t, h.query("slo:offered_attainment:ratio_rate5m", troubleAt))
			assert.ElementsMatch(t, c.pages, h.firedBy(h.end(), "page"))
		})
	}
}
