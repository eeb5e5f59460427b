//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// Pages that were recorded five seconds apart are scraped this many times faster.
const speedUp = 20

// scrapedRun has the known answers of testdata/README.md. The outage is in recorded seconds.
type scrapedRun struct {
	want   figures
	outage float64
	// ttft is the limit in seconds, if not 5. No stall is shorter, by the clock.
	ttft   float64
	engine *collectortest.Engine
}

func TestScrapingEveryKindOfIncident(t *testing.T) {
	const finished, stopped = "slo.engine.requests slo.engine.result=finished", "slo.abandoned slo.abandoned.kind=stopped"
	runs := map[string]*scrapedRun{
		"queue-leavers":    {want: figures{finished: 758, abandoned: 400}},
		"timeouts":         {want: figures{finished: 375, abandoned: 327}},
		"stall":            {want: figures{finished: 436, abandoned: 286}, outage: 120},
		"crash":            {want: figures{abandoned: 0}, outage: 150},
		"untidy":           {want: figures{finished: 503, abandoned: 34, stopped: 34}},
		"idle-after-stops": {want: figures{finished: 0, abandoned: 22, stopped: 22}},
		"batched":          {},

		"new-surge":            {want: figures{finished: 352, abandoned: 376}, ttft: 1},
		"new-stall-after-idle": {want: figures{finished: 147, abandoned: 70}, outage: 80, ttft: 1},
	}
	var targets, policies []string
	for name, run := range runs {
		pages := fixture.Pages(t, name)
		if name == "crash" { // 29 scrapes failed after the 14th.
			pages = slices.Insert(pages, 14, make([]string, 29)...)
		}
		run.ttft = cmp.Or(run.ttft, 5)
		run.engine = collectortest.NewEngine(t, pages)
		targets = append(targets, fmt.Sprintf("{targets: [%q], labels: {run: %s}}", run.engine.Address, name))
		policies = append(policies, fmt.Sprintf("{name: %s, match: {service.instance.id: %q}, criteria: {server.ttft: %vs}}", policyName(name), run.engine.Address, run.ttft))
	}
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, fmt.Sprintf(`
receivers: {prometheus: {config: {scrape_configs: [{job_name: vllm, scrape_interval: %v, static_configs: [%s]}]}}}
processors: {slo: {stall_after: %dms, windows: [5m], dimensions: [service.instance.id], policies: [%s]}}
service: {pipelines: {metrics: {receivers: [prometheus]}}}`, 5*time.Second/speedUp, strings.Join(targets, ", "), 30_000/speedUp, strings.Join(policies, ", ")))
	for name, run := range runs {
		if name != "idle-after-stops" {
			sendAsOf(t, s, name, run.engine.Address)
		}
	}
	for _, run := range runs {
		require.True(t, loopback.Eventually(run.engine.Done))
	}
	for name, run := range runs {
		of := " slo.source.service.instance.id=" + run.engine.Address
		for query, value := range run.want {
			s.Await(figures{query + of: value})
		}
		checkOutage(t, s, name, run, of)
		// At this pace, the traffic before the crash is too brief to give a rate. Its replay has the bounds.
		if name != "batched" && name != "crash" {
			checkBounds(t, s, name, run)
		}
	}
	assert.Equal(t, 1, strings.Count(s.Collector.Log(), "prompts"), "the batched calls get one warning")
}

func policyName(run string) string { return strings.ReplaceAll(run, "-", "_") }

// sendAsOf sends a run's spans as if its engine had just finished them all.
func sendAsOf(t *testing.T, s *collectortest.Stage, run, instance string) {
	for _, batch := range fixture.Batches(t, run) {
		for _, resource := range batch.ResourceSpans().All() {
			resource.Resource().Attributes().PutStr("service.instance.id", instance)
		}
		for span := range walk.Spans(batch) {
			span.SetEndTimestamp(pcommon.NewTimestampFromTime(time.Now()))
		}
		s.Send(batch)
	}
}

func checkOutage(t *testing.T, s *collectortest.Stage, name string, run *scrapedRun, of string) {
	// On a busy machine a scrape may time out, and then the engine is rightly down.
	var failed float64
	for _, up := range s.Metrics.Find("up run=" + name) {
		failed += float64(len(slices.DeleteFunc(up.Points, func(p pmetric.NumberDataPoint) bool { return p.DoubleValue() != 0 })))
	}
	require.NotEmpty(t, s.Metrics.Find("slo.engine.outage"+of), name)
	got := speedUp * s.Metrics.Sum("slo.engine.outage"+of)
	t.Logf("%s: an outage of %.0f s, %.0f failed scrapes", name, got, failed)
	if run.outage > 0 {
		assert.InEpsilon(t, 1.25*run.outage, got, 0.4, name)
	} else if failed == 0 {
		assert.Zero(t, got, name)
	}
}

func checkBounds(t *testing.T, s *collectortest.Stage, name string, run *scrapedRun) {
	of := " slo.policy.name=" + policyName(name)
	truth, slack := fixture.ClientAttainment(t, name, run.ttft), 0.005
	if run.outage > 0 {
		slack = 0.02
	}
	var lower, upper float64
	within := loopback.Eventually(func() bool {
		lower = s.Metrics.Sum("slo.offered.attainment slo.bound=lower" + of)
		upper = s.Metrics.Sum("slo.offered.attainment slo.bound=upper" + of)
		return lower <= truth+slack && upper >= truth-slack
	})
	assert.True(t, within, "%s: the clients saw %v, and the bounds are %v to %v", name, truth, lower, upper)
	t.Logf("%s: the clients saw %.3f, and the bounds are %.3f to %.3f", name, truth, lower, upper)
}

func TestReplayingTheCrashShowsItsOutage(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf("server.ttft: 5s"))
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/crash")
	const offered = "slo.offered.attainment slo.window=5m slo.bound="
	s.Await(figures{"up": 1, offered + "upper": 1, "slo.engines slo.engine.health=serving": 1})
	truth := fixture.ClientAttainment(t, "crash", 5)
	loopback.Eventually(func() bool {
		lower := s.Metrics.Sum(offered + "lower")
		return s.Metrics.Sum("slo.engine.outage") > 140 && truth-0.1 < lower && lower <= truth+0.02
	})
	assert.InDelta(t, 150, s.Metrics.Sum("slo.engine.outage"), 10)
	assert.LessOrEqual(t, s.Metrics.Sum(offered+"lower"), truth+0.02)
	assert.Greater(t, s.Metrics.Sum(offered+"lower"), truth-0.1, "the margin for chance is no wider")
}
