package sloctl

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// A counted fleet is scraped every 15 s. The period is from scrape 0 to lastScrape, and each engine ends 100 requests between two.
// Their first tokens all lie in the bucket around the limit, so that only the Collectors can tell how many were late.
const (
	firstScrape, lastScrape = -20, 200
	countedPolicy           = "eval --slo server.ttft:400 --target 0.95 "
)

var countedStart = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func scrapeTime(i int) time.Time { return countedStart.Add(time.Duration(i) * 15 * time.Second) }

type countedFleet struct {
	t *testing.T
	fakeprom.Store
}

// engine has so many requests in each scrape that are beyond the limit's bucket.
func (f *countedFleet) engine(number, late int) {
	for i := firstScrape; i <= lastScrape; i++ {
		n := i - firstScrape + 1000*number // Engines with the same counts would be taken for one.
		page := "vllm:num_requests_running 0\nvllm:num_requests_waiting 0\n"
		for _, histogram := range []string{"vllm:time_to_first_token_seconds", "vllm:e2e_request_latency_seconds"} {
			page += fmt.Sprintf("%s_bucket{le=\"0.25\"} 0\n%[1]s_bucket{le=\"0.5\"} %d\n%[1]s_bucket{le=\"+Inf\"} %[3]d\n%[1]s_count %[3]d\n", histogram, (100-late)*n, 100*n)
		}
		f.Scrape(f.t, model.LabelSet{"job": "engines", "instance": model.LabelValue(fmt.Sprint("engine-", number))}, scrapeTime(i), page)
	}
}

// watcher is one life of a Collector, as one Prometheus saw it. Its zero value is of the whole time.
type watcher struct {
	name, replica model.LabelValue
	// met and missed are gained in each scrape.
	met, missed   int
	late, early   int
	limit, policy string
	target        float64
	model         string
	// withoutEngines is how many scrapes pass before it gets engines' metrics.
	withoutEngines int
	// doubtAt is a scrape in which it withholds its lower bound.
	doubtAt     int
	hidesLimits bool
}

func (f *countedFleet) collector(w watcher) {
	p, err := policy.ParseFlags([]string{"server.ttft:400"})
	if w.limit != "" {
		p, err = policy.ParseFlags([]string{w.limit})
	}
	require.NoError(f.t, err)
	if p.Target = w.target; w.policy != "" {
		p.Name = w.policy
	}
	target, offset := model.LabelSet{"job": "collectors", "instance": w.name}, time.Duration(0)
	if w.replica != "" {
		target["prometheus_replica"], offset = w.replica, -time.Duration(len(w.replica))*time.Second
	}
	for i := firstScrape + w.late; i <= lastScrape-w.early; i++ {
		n, of := i-firstScrape-w.late, fmt.Sprintf("slo_policy_name=%q", p.Name)
		page := fmt.Sprintf("slo_target_ratio{%s} %v\n", of, p.Target)
		if !w.hidesLimits {
			page += fmt.Sprintf("slo_criterion_limit_seconds{%s,slo_policy_digest=%q} 0.4\n", of, p.Digest())
		}
		// A window may lack a lower bound for want of evidence. Only a doubt takes it from all.
		attainment := `slo_offered_attainment_ratio{` + of + ",slo_window=%q,slo_bound=%q} 1\n"
		page += fmt.Sprintf(attainment, "5m", "upper") + fmt.Sprintf(attainment, "1h", "upper")
		if w.doubtAt == 0 || i != w.doubtAt {
			page += fmt.Sprintf(attainment, "1h", "lower")
		}
		if w.model != "" {
			of += fmt.Sprintf(",gen_ai_request_model=%q", w.model)
		}
		for outcome, count := range map[string]int{"met": w.met * n, "missed": w.missed * n} {
			page += fmt.Sprintf("slo_offered_requests_total{%s,slo_seen_by=\"engine\",slo_outcome=%q} %d\n", of, outcome, count)
		}
		if n >= w.withoutEngines {
			page += fmt.Sprintf("slo_engine_requests_total{%s,slo_engine_result=\"finished\"} %d\n", of, n)
		}
		f.Scrape(f.t, target, scrapeTime(i).Add(offset), page)
	}
}

// serveCounted returns the command line for a server with an engine for each number of late requests, and the Collectors.
func serveCounted(t *testing.T, engines []int, watchers ...watcher) string {
	f := &countedFleet{t: t}
	for i, late := range engines {
		f.engine(i, late)
	}
	for _, w := range watchers {
		f.collector(w)
	}
	return countedPolicy + strings.Join(fakeprom.Period(scrapeTime(0), scrapeTime(lastScrape)), " ") + " " + fakeprom.Serve(f.Matrix()).Start(t)
}

var withAndWithoutEngines = map[string][]int{"beside engines": {0, 0}, "alone": nil}

func TestTheCollectorsCountsAreExact(t *testing.T) {
	for layout, watchers := range map[string][]watcher{
		"one Collector":     {{name: "a", met: 196, missed: 4}},
		"two Collectors":    {{name: "a", met: 100}, {name: "b", met: 96, missed: 4}},
		"a pair of servers": {{name: "a", replica: "a", met: 196, missed: 4}, {name: "a", replica: "second", met: 196, missed: 4}},
		"another target":    {{name: "a", met: 196, missed: 4, target: 0.5}},
	} {
		for server, engines := range withAndWithoutEngines {
			t.Run(layout+" "+server, func(t *testing.T) {
				line := serveCounted(t, engines, watchers...)
				expect(t, sloctl(t, "", line+" --json").objects(t)[0], fields{
					"offered": 40000, "met": 39200, "missed": 800, "attainment_lower": 0.98, "attainment_upper": 0.98, "population_evaluated": "offered",
					"details/budget/left_lower": 0.6, "details/budget/left_upper": 0.6, "details/collector_counts/uncounted": 0,
				})
				got := sloctl(t, "", line+" --gate")
				assert.Equal(t, exitOK, got.code, got.stderr)
				assert.Contains(t, got.stdout, "39,200/40,000 offered, as the Collectors counted them")
				assert.Equal(t, engines == nil, strings.Contains(got.stdout, "no incident can be found"))
				assert.NotContains(t, got.stderr, "Collector")
			})
		}
	}
}

func TestARestartOfACollectorLosesOnlyItsOwnTime(t *testing.T) {
	for restart, next := range map[string]watcher{
		"a reset": {name: "a", met: 196, missed: 4, late: 121}, "a pause": {name: "a", met: 196, missed: 4, late: 124}, "a new name": {name: "b", met: 196, missed: 4, late: 124},
	} {
		for server, engines := range withAndWithoutEngines {
			t.Run(restart+" "+server, func(t *testing.T) {
				line := serveCounted(t, engines, watcher{name: "a", met: 196, missed: 4, early: 100}, next)
				got, lost := sloctl(t, "", line+" --json").objects(t)[0], 200*float64(next.late-120)
				assert.Equal(t, 40000-lost, got["offered"])
				assert.GreaterOrEqual(t, got["details/collector_counts/uncounted"], lost-1e-6)
				assert.LessOrEqual(t, got["attainment_lower"], 0.98*(1-lost/40000)+1e-9, "all that was lost may have missed")
				assert.Greater(t, got["attainment_lower"], 0.93)
			})
		}
	}
}

func TestCountsThatDoNotFitAreNotUsed(t *testing.T) {
	all := watcher{name: "a", met: 200}
	for why, watchers := range map[string][]watcher{
		"they begin only at":               {{name: "a", met: 200, late: 30}},
		"they end at":                      {{name: "a", met: 200, early: 10}},
		"there are none from":              {{name: "a", met: 200, early: 100}, {name: "a", met: 200, late: 130}},
		"none watches some engines":        {{name: "a", met: 100}},
		"two Collectors count the same":    {all, {name: "b", met: 200}},
		"had other criteria":               {all, {name: "b", late: 100, limit: "server.ttft:900"}},
		`for the Collector "b"`:            {{name: "a", met: 96, missed: 4}, {name: "b", met: 100, limit: "server.ttft:900", hidesLimits: true}},
		"of the policy chat":               {{name: "a", met: 200, policy: "chat"}},
		"fewer misses than the engines' h": {all},
	} {
		t.Run(why, func(t *testing.T) {
			got := sloctl(t, "", serveCounted(t, []int{0, 4}, watchers...)+" --json")
			assert.Contains(t, got.stderr, "the Collectors' own counts are not used")
			assert.Contains(t, got.stderr, why)
			expect(t, got.objects(t)[0], fields{"population_evaluated": "engine_metrics", "attainment_lower": 0, "attainment_upper": 0.98, "details/gate": "undecided"})
		})
	}
}

func TestOtherPoliciesCountsAreNotMentioned(t *testing.T) {
	got := sloctl(t, "", serveCounted(t, []int{0}, watcher{name: "a", met: 100, policy: "chat", limit: "server.ttft:900"}))
	assert.NotContains(t, got.stdout+got.stderr, "Collector")
}

func TestASmallMisfitWidensTheBounds(t *testing.T) {
	engines := slices.Repeat([]int{0}, 12)
	for misfit, c := range map[string]struct {
		watchers []watcher
		truth    float64
	}{
		"the bad engine is not watched":  {[]watcher{{name: "a", met: 1100}}, 1100.0 / 1200},
		"a good engine is watched twice": {[]watcher{{name: "a", met: 1137, missed: 63}, {name: "b", met: 100}}, 1137.0 / 1200},
	} {
		t.Run(misfit, func(t *testing.T) {
			got := sloctl(t, "", serveCounted(t, engines, c.watchers...)+" --json").objects(t)[0]
			expect(t, got, fields{"population_evaluated": "offered", "attainment_lower": c.truth, "attainment_upper": 1, "details/gate": "undecided"})
		})
	}
}

func TestCountsAreNeverBetterThanTheHistogramsAllow(t *testing.T) {
	got := sloctl(t, "", serveCounted(t, []int{0, 11}, watcher{name: "a", met: 190, missed: 10})+" --json").objects(t)[0]
	expect(t, got, fields{"population_evaluated": "offered", "attainment_lower": 0.945, "attainment_upper": 0.945, "details/gate": "failed"})
}

func TestCountsAloneThatMayLackRequestsNeverPass(t *testing.T) {
	all := watcher{name: "a", met: 100}
	for why, watchers := range map[string][]watcher{
		"they begin only at":                   {{name: "a", met: 100, late: 100}},
		"and none takes its place":             {all, {name: "b", met: 100, early: 100}},
		"one Collector's counts begin only at": {all, {name: "b", met: 100, late: 100}},
		"requests that never finished":         {{name: "a", met: 100, withoutEngines: 1000}},
		"metrics for part of the period":       {{name: "a", met: 100, withoutEngines: 200}},
		"a Collector gave no lower bound":      {all, {name: "b", met: 100, doubtAt: 50}},
	} {
		t.Run(why, func(t *testing.T) {
			line := serveCounted(t, nil, watchers...)
			got := sloctl(t, "", line+" --gate")
			assert.Equal(t, exitUndecided, got.code)
			assert.Contains(t, got.stderr, why)
			assert.Nil(t, sloctl(t, "", line+" --json").objects(t)[0]["attainment_lower"])
		})
	}
}

func TestADoubtBeforeThePeriodDoesNotStopTheGate(t *testing.T) {
	got := sloctl(t, "", serveCounted(t, nil, watcher{name: "a", met: 100, doubtAt: -1})+" --gate")
	assert.Equal(t, exitOK, got.code, got.stderr)
}

func TestCountsOfRequestsThatThePolicyDoesNotMatchAreNotUsed(t *testing.T) {
	file := fixture.Write(t, "collector.yaml", `{processors: {slo: {policies: [{name: cli, match: {gen_ai.request.model: [a, b]},
		attainment_target: 0.95, criteria: {server.ttft: 400ms}}]}}, service: {pipelines: {traces: {processors: [slo]}}}}`)
	gate := func(model string) result {
		line := serveCounted(t, nil, watcher{name: "a", met: 100, model: model})
		return sloctl(t, "", "eval --gate --config "+file+" "+strings.TrimPrefix(line, countedPolicy))
	}
	assert.Equal(t, exitOK, gate("b").code)
	other := gate("c")
	assert.Equal(t, exitInput, other.code)
	assert.Contains(t, other.stderr, `some are of gen_ai.request.model "c", which this policy does not match`)
}

func TestAServerWithOnlyUnfitCountsIsAnError(t *testing.T) {
	got := sloctl(t, "", serveCounted(t, nil, watcher{name: "a", met: 100, limit: "server.ttft:900"}))
	assert.Equal(t, exitInput, got.code)
	assert.Contains(t, got.stderr, "had other criteria")
}

func TestTheDaysAndTheBudgetFollowTheCounts(t *testing.T) {
	defer func(start time.Time) { countedStart = start }(countedStart)
	countedStart = time.Date(2026, 3, 1, 23, 35, 0, 0, time.Local) // Scrape 100 is at midnight.
	for server, engines := range withAndWithoutEngines {
		t.Run(server, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "report.html")
			line := serveCounted(t, engines, watcher{name: "a", met: 200, early: 100}, watcher{name: "b", met: 184, missed: 16, late: 120})
			require.Zero(t, sloctl(t, "", line+" --html "+path).code)
			page, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Regexp(t, `(?s)"attainment">96(\.0)?%</td>.*"budget left">20(\.0)?%</td>.*1 Mar.*?>100(\.0)?% <.*2 Mar.*?>92(\.0)?% <.*slo.offered.requests.*Details for engineers`, string(page))
		})
	}
}

func TestOneWitnessIsReadForEachGroupAndCriterion(t *testing.T) {
	file := fixture.Write(t, "collector.yaml", `{processors: {slo: {policies: [{name: p, criteria: {client.ttft: {max: 1s, attainment_target: 0.9}}}]}}, service: {pipelines: {traces: {processors: [slo]}}}}`)
	p := &policy.Policy{Name: "p", Criteria: []policy.Criterion{{Key: policy.ClientTTFT, MaxMS: 1000, Target: 0.9}}}
	var store fakeprom.Store
	for i := 0; i <= lastScrape; i++ {
		page := fmt.Sprintf("slo_criterion_limit_seconds{slo_policy_name=\"p\",slo_policy_digest=%q} 1\n", p.Digest())
		for labels, gain := range map[string]int{
			`gen_ai_request_model="a",slo_seen_by="client",slo_outcome="met"`:    8,
			`gen_ai_request_model="a",slo_seen_by="client",slo_outcome="missed"`: 2,
			`gen_ai_request_model="a",slo_seen_by="gateway",slo_outcome="met"`:   10,
			`gen_ai_request_model="b",slo_seen_by="gateway",slo_outcome="met"`:   5,
		} {
			page += fmt.Sprintf("slo_offered_requests_total{slo_policy_name=\"p\",%s} %d\n", labels, gain*i)
			page += fmt.Sprintf("slo_offered_criterion_requests_total{slo_policy_name=\"p\",slo_criterion_key=\"client.ttft\",%s} %d\n", labels, gain*i)
		}
		store.Scrape(t, model.LabelSet{"job": "collectors", "instance": "a"}, scrapeTime(i), page)
	}
	period := strings.Join(fakeprom.Period(scrapeTime(0), scrapeTime(lastScrape)), " ")
	got := sloctl(t, "", "eval --json --config "+file+" "+period+" "+fakeprom.Serve(store.Matrix()).Start(t)).objects(t)
	require.Len(t, got, 2)
	expect(t, got[0], fields{"offered": 2000, "details/collector_counts/seen_by": "client", "per_criterion/client.ttft/attainment_upper": 0.8, "details/gate": "failed"})
	expect(t, got[1], fields{"offered": 1000, "details/collector_counts/seen_by": "gateway", "per_criterion/client.ttft/pass": 1000, "details/gate": "passed"})
}

func TestCountsThatAreNotGroupedAsAskedDoNotPass(t *testing.T) {
	for why, engines := range map[string][]int{"the engines' metrics have no such group": {0, 0}, "nothing is grouped by it": nil} {
		got := sloctl(t, "", serveCounted(t, engines, watcher{name: "a", met: 196, missed: 4})+" --gate --by service.instance.id")
		assert.Equal(t, exitUndecided, got.code)
		assert.Contains(t, got.stderr, why)
	}
}
