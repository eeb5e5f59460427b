package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// counter is a tracker of one policy, and the sum of all it has counted.
type counter struct {
	*Tracker
	sum tally.Engines
	// byGroup has the same by model, and outage the seconds that belong to no policy.
	byGroup map[selector.Group]tally.Engines
	outage  float64
}

func newCounter(tb testing.TB, criteria string, settings ...string) *counter {
	cfg := fixture.Config(tb, "policies: [{name: p, criteria: {"+criteria+"}}]\n"+strings.Join(settings, "\n"))
	policies, err := config.Compile(cfg, zap.NewNop())
	require.NoError(tb, err)
	c := &counter{byGroup: map[selector.Group]tally.Engines{}, sum: tally.NewEngines(policies[0].Policy)}
	c.Tracker = NewTracker(cfg, policies, func(id tally.GroupID, counts tally.Engines, _ int64) {
		if slices.ContainsFunc(counts.Counts, func(v float64) bool { return !histogram.IsCount(v) }) {
			tb.Errorf("not counts: %v", counts.Counts)
		}
		c.sum.Merge(counts.Counts)
		if c.byGroup[id.Group].Counts == nil {
			c.byGroup[id.Group] = tally.NewEngines(policies[0].Policy)
		}
		c.byGroup[id.Group].Merge(counts.Counts)
	}, zap.NewNop())
	c.OnOutage = func(_ selector.Group, seconds float64) { c.outage += seconds }
	return c
}

// read takes batches that arrive together; each takes batches that are counted one by one.
func (c *counter) read(batches ...pmetric.Metrics) *counter {
	for _, batch := range batches {
		c.Read(batch, time.Now())
	}
	c.Drain(time.Now())
	return c
}

func (c *counter) each(batches ...pmetric.Metrics) *counter {
	for _, batch := range batches {
		c.Read(batch, time.Now())
		c.Settle(time.Now(), 0)
	}
	return c.read()
}

// results are finished, failed, abandoned and rejected; observed is pass, unknown and fail.
type (
	results  = [tally.NumResults]float64
	observed = [3]float64
)

func (c *counter) results() results { return results(c.sum.Counts) }

func (c *counter) observed(criterion int) observed {
	return observed{c.sum.Observations(criterion, judge.Pass), c.sum.Observations(criterion, judge.CriterionUnknown), c.sum.Observations(criterion, judge.Fail)}
}

// buckets writes a histogram from its bounds, and the cumulative counts at them and at +Inf.
func buckets(name, bounds string, counts ...int) string {
	text := "# TYPE " + name + " histogram\n"
	for i, bound := range append(strings.Fields(bounds), "+Inf") {
		text += fmt.Sprintf("%s_bucket{le=%q} %d\n", name, bound, counts[i])
	}
	return text + fmt.Sprintf("%s_count %d\n", name, counts[len(counts)-1])
}

const (
	ttftName = "vllm:time_to_first_token_seconds"
	e2eName  = "vllm:e2e_request_latency_seconds"
)

// vllm writes the four inputs of the abandoned count.
func vllm(ttft, e2e, running, waiting int) string {
	return buckets(ttftName, "1", ttft, ttft) + buckets(e2eName, "1", e2e, e2e) +
		fmt.Sprintf("vllm:num_requests_running %d\nvllm:num_requests_waiting %d\n", running, waiting)
}

func created(at int) string { return fmt.Sprintf("%s_created %d\n", ttftName, at) }

func TestAbandonedAndFinished(t *testing.T) {
	idle := vllm(0, 0, 0, 0)
	withoutWaiting := func(page string) string { return strings.Replace(page, "vllm:num_requests_waiting 0\n", "", 1) }
	reason := func(name string, count int) string {
		return fmt.Sprintf("vllm:request_success_total{finished_reason=%q} %d\n", name, count)
	}
	for name, c := range map[string]struct {
		pages []string
		want  results
	}{
		"forty of a hundred give up":          {[]string{idle, vllm(100, 60, 0, 0)}, results{60, 0, 40}},
		"requests in the engine are not lost": {[]string{idle, vllm(30, 10, 20, 50), vllm(80, 80, 0, 0)}, results{80}},
		"a floor that dips is counted once":   {[]string{idle, vllm(20, 10, 0, 0), vllm(30, 15, 5, 9), vllm(40, 30, 0, 0)}, results{30, 0, 10}},
		"history before the first scrape":     {[]string{vllm(900, 700, 20, 50), vllm(950, 770, 0, 0)}, results{70}},
		"a fall is a restart":                 {[]string{vllm(900, 700, 0, 0), vllm(10, 6, 1, 0)}, results{6, 0, 3}},
		"one fall restarts the whole engine":  {[]string{idle, vllm(20, 2, 18, 0), vllm(5, 3, 2, 0)}, results{5}},
		"a new creation time is a restart":    {[]string{vllm(9, 5, 0, 0) + created(1), vllm(20, 19, 0, 0) + created(2)}, results{19, 0, 1}},
		"a missing input":                     {[]string{idle, withoutWaiting(vllm(100, 60, 0, 0))}, results{60}},
		"a gauge that is NaN":                 {[]string{idle, withoutWaiting(vllm(100, 60, 0, 0)) + "vllm:num_requests_waiting NaN\n"}, results{60}},
		"a failed scrape":                     {[]string{idle, vllm(5, 5, 0, 0), "up_and_running 0\n", vllm(9, 8, 0, 0)}, results{8, 0, 1}},
		"swapped requests are in the engine":  {[]string{idle, vllm(9, 5, 1, 0) + "vllm:num_requests_swapped 3\n"}, results{5}},
		"an engine not known to count so": {
			[]string{strings.ReplaceAll(idle, "vllm", "fastdeploy"), strings.ReplaceAll(vllm(100, 60, 0, 0), "vllm", "fastdeploy")}, results{60},
		},
		"aborts and rejections": {[]string{
			idle + reason("stop", 0) + reason("abort", 0) + "vllm:admission_rejections_total{reason=\"full\"} 1\n",
			vllm(9, 9, 0, 0) + reason("stop", 7) + reason("abort", 2) + "vllm:admission_rejections_total{reason=\"full\"} 5\n",
		}, results{7, 0, 2, 4}},
		"the first rejections": {[]string{idle, idle, idle + "vllm:admission_rejections_total{reason=\"full\",model_name=\"m\"} 200\n"}, results{0, 0, 0, 200}},
		"a reason's first use": {[]string{idle, idle, vllm(9, 9, 0, 0) + reason("error", 2) + reason("stop", 7)}, results{7, 2}},
	} {
		scrapes := fixture.Scrapes(t, c.pages...)
		assert.Equal(t, c.want, newCounter(t, "server.ttft: 1s").read(scrapes...).results(), name)
	}
}

func TestObservations(t *testing.T) {
	ttft := func(bounds string, counts ...int) string { return buckets(ttftName, bounds, counts...) }
	for name, c := range map[string]struct {
		limit string
		pages []string
		want  observed
	}{
		"a limit inside a bucket":    {"300ms", []string{ttft("0.25 0.5", 0, 0, 0), ttft("0.25 0.5", 0, 2, 2)}, observed{0, 2, 0}},
		"a limit on a bound":         {"0.7ms", []string{ttft("0.0007 1", 0, 0, 0), ttft("0.0007 1", 1, 3, 4)}, observed{1, 0, 3}},
		"a bound that was rounded":   {"300ms", []string{ttft("0.30000000000000004", 0, 0), ttft("0.30000000000000004", 1, 4)}, observed{1, 0, 3}},
		"a limit above all bounds":   {"9s", []string{ttft("1", 0, 0), ttft("1", 1, 4)}, observed{1, 3, 0}},
		"2 and 2.0":                  {"2s", []string{ttft("2", 5, 5), ttft("2.0", 6, 7), ttft("2 2.0", 7, 7, 9)}, observed{2, 0, 2}},
		"new buckets":                {"1s", []string{ttft("1", 5, 5), ttft("0.5 1", 3, 8, 8), ttft("0.5 1", 3, 9, 9)}, observed{1, 3, 0}},
		"buckets that do not add up": {"1s", []string{ttft("1", 0, 0), ttft("1", 9, 3), ttft("1", 4, 5)}, observed{4, 0, 1}},
	} {
		assert.Equal(t, c.want, newCounter(t, "server.ttft: "+c.limit).read(fixture.Scrapes(t, c.pages...)...).observed(0), name)
	}
}

func TestHowScrapesArriveDoesNotMatter(t *testing.T) {
	for run, want := range map[string]results{"incident": {328, 0, 160}, "overload": {401}, "steady": {301}} {
		scrapes := fixture.Scrapes(t, fixture.Pages(t, run)...)
		var split, repeated, swapped []pmetric.Metrics
		for i, scrape := range scrapes {
			parts := fixture.Split(scrape)
			if i%2 == 0 { // The Prometheus receiver's order varies.
				slices.Reverse(parts)
			}
			split = append(split, parts...)
			repeated = append(repeated, scrape, scrape, scrapes[i/2])
			swapped = append(swapped, scrapes[min(i^1, len(scrapes)-1)])
		}
		for name, c := range map[string]*counter{
			"in order": newCounter(t, "server.e2e: 8s").each(scrapes...), "split": newCounter(t, "server.e2e: 8s").each(split...),
			"split, counted together": newCounter(t, "server.e2e: 8s").read(split...),
			"repeated":                newCounter(t, "server.e2e: 8s").each(repeated...), "swapped": newCounter(t, "server.e2e: 8s").read(swapped...),
		} {
			assert.Equal(t, want, c.results(), "%s, %s", run, name)
		}
		for start := range scrapes {
			assert.LessOrEqual(t, newCounter(t, "server.e2e: 8s").read(scrapes[start:]...).results()[tally.Abandoned], want[tally.Abandoned])
		}
	}
}

func TestEnginesAndRanksAreFollowedApart(t *testing.T) {
	c := newCounter(t, "server.e2e: 8s")
	// The queue of overload would hide the abandoned requests of incident, if the two were summed.
	for i, run := range []string{"incident", "overload", "incident"} {
		pages := fixture.Pages(t, run)
		for j := range pages {
			pages[j] = strings.ReplaceAll(pages[j], `engine="0"`, fmt.Sprintf(`engine="%d"`, i%2))
		}
		for _, scrape := range fixture.Scrapes(t, pages...) {
			scrape.ResourceMetrics().At(0).Resource().Attributes().PutInt("service.instance.id", int64(i/2))
			c.Read(scrape, time.Now())
		}
	}
	assert.Equal(t, results{2*328 + 401, 0, 320}, c.read().results())
}

func TestAMetricAndItsAliasCountOnce(t *testing.T) {
	var split []pmetric.Metrics
	for _, scrape := range fixture.Scrapes(t, fixture.Pages(t, "incident")...) {
		split = append(split, fixture.Split(scrape)...)
	}
	for _, c := range []*counter{newCounter(t, "server.itl: 50ms").each(split...), newCounter(t, "server.itl: 50ms").read(split...)} {
		got := c.observed(0)
		assert.Equal(t, 49397.0, got[0]+got[1]+got[2])
	}
}

func asDatadog(t *testing.T, run string, perBucket bool) (checks []pmetric.Metrics) {
	agent := fixture.DatadogAgent{PerBucket: perBucket}
	for _, scrape := range fixture.Scrapes(t, fixture.Pages(t, run)...) {
		checks = append(checks, fixture.AsReceived(agent.Check(scrape)))
	}
	return checks
}

func TestDatadogsShapeGivesTheSameCounts(t *testing.T) {
	const criteria = "server.ttft: 150ms, server.e2e: 5s, server.itl: 25ms, server.queue: 300ms"
	for _, run := range []string{"incident", "steady", "overload"} {
		want := newCounter(t, criteria).read(fixture.Scrapes(t, fixture.Pages(t, run)...)...).sum
		for _, perBucket := range []bool{false, true} {
			got := newCounter(t, criteria)
			for i, check := range asDatadog(t, run, perBucket) {
				parts := fixture.Split(check)
				if i%2 == 0 {
					slices.Reverse(parts)
				}
				for _, part := range append(parts, check) { // Then the whole again, as a retry.
					got.Read(part, time.Now())
				}
				got.Settle(time.Now(), 0)
				got.Read(check, time.Now())
			}
			// The first check has no deltas, so the time that is followed begins with the second.
			requests := want.Columns.Abandoned(tally.Unexplained) + 1
			assert.Equal(t, want.Counts[:requests], got.read().sum.Counts[:requests], run)
		}
	}
}

func TestAHistogramWaitsForItsParts(t *testing.T) {
	c := newCounter(t, "server.ttft: 100ms")
	for _, check := range asDatadog(t, "steady", false) {
		parts := fixture.Split(check)
		slices.Reverse(parts)
		for _, part := range parts {
			c.Read(part, time.Now())
			c.Settle(time.Now(), 0)
		}
	}
	assert.Equal(t, observed{134, 0, 167}, c.read().observed(0))
}

func TestALostDeltaInventsNoAbandonedRequest(t *testing.T) {
	checks := asDatadog(t, "overload", false)
	for lost := 3; lost < len(checks); lost++ {
		whole := newCounter(t, "server.e2e: 8s").read(slices.Delete(slices.Clone(checks), lost, lost+1)...)
		assert.Zero(t, whole.results()[tally.Abandoned], "check %d is lost", lost)

		partial := slices.Clone(checks)
		partial[lost] = pmetric.NewMetrics()
		checks[lost].CopyTo(partial[lost])
		for metric := range walk.Metrics(partial[lost]) {
			metric.SetName(strings.Replace(metric.Name(), "e2e", "dropped", 1))
		}
		assert.Zero(t, newCounter(t, "server.e2e: 8s").read(partial...).results()[tally.Abandoned], "e2e of check %d is lost", lost)
	}
}

func TestStateIsBoundedAndExpires(t *testing.T) {
	c, now := newCounter(t, "server.ttft: 1s"), time.Now()
	batch := fixture.Scrape(t, vllm(5, 3, 2, 0), now)
	for engine := range 10_000 + 5 {
		batch.ResourceMetrics().At(0).Resource().Attributes().PutInt("service.instance.id", int64(engine))
		c.Read(batch, now)
	}
	c.Settle(now, 0)
	assert.Equal(t, 10_000, len(c.engines))
	assert.Equal(t, 20_000.0, *c.Loads(now, 1)[0].Running)
	assert.Empty(t, c.Loads(now.Add(5*time.Minute+1), 1))
	assert.NotEmpty(t, c.Loads(now.Add(5*time.Minute), 1))
	c.Settle(now.Add(15*time.Minute), 0)
	assert.NotEmpty(t, c.engines)
	c.Settle(now.Add(15*time.Minute+1), 0)
	assert.Empty(t, c.engines)
	assert.Empty(t, c.targets)
	assert.Empty(t, c.groups)
}
