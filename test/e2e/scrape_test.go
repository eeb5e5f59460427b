//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

const (
	abandoned = "slo.engine.requests slo.engine.result=abandoned"
	// splitting cuts every scrape into many batches before the processor sees it.
	splitting = `
processors: {batch: {send_batch_size: 7, send_batch_max_size: 7}}
service: {pipelines: {metrics: {processors: [batch, slo]}}}`
)

var incidentFigures = figures{
	abandoned: 160,
	"slo.attainment slo.window=5m slo.bound=lower":         1,
	"slo.offered.attainment slo.window=5m slo.bound=lower": 328.0 / 488,
	"slo.span_coverage slo.window=5m":                      1,
}

func TestScrapingTheIncidentFindsTheAbandonedRequests(t *testing.T) {
	for name, override := range map[string]string{"whole": "{}", "split": splitting} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := collectortest.New(t)
			s.Env = []string{"SCRAPE_INTERVAL=200ms", "ENGINE_ADDRESS=" + collectortest.NewEngine(t, fixture.Pages(t, "incident")).Address}
			s.Start(collectortest.Example(t, "vllm-scrape.yaml"), collectortest.Quick, override)
			collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/incident/spans.jsonl.gz")
			s.Await(incidentFigures)
			assert.NotEmpty(t, s.Metrics.Find("vllm:prompt_tokens_total"), "scraped metrics pass through")
		})
	}
}

func TestReplayingTheIncidentFindsTheAbandonedRequests(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf("server.e2e: 8s"))
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/incident")
	s.Await(incidentFigures)
}

// One Collector follows an engine for each starting scrape of each run, whole and split.
func TestNoneAbandonedFromAnyStartingScrape(t *testing.T) {
	var engines []*collectortest.Engine
	var targets []string
	for _, run := range []string{"steady", "overload"} {
		pages := fixture.Pages(t, run)
		for start := range pages {
			engines = append(engines, collectortest.NewEngine(t, pages[start:]))
			targets = append(targets, fmt.Sprintf("%q", engines[len(engines)-1].Address))
		}
	}
	s := collectortest.New(t).Start(fmt.Sprintf(`
receivers:
  prometheus:
    config:
      scrape_configs:
      - job_name: vllm
        scrape_interval: 300ms
        static_configs: [{targets: [%s]}]
        metric_relabel_configs: [{source_labels: [__name__], regex: ".*(first_token|e2e|num_requests|success).*", action: keep}]
processors:
  batch: {send_batch_size: 3, send_batch_max_size: 3}
  batch/out: {}
  slo: {flush_interval: 300ms, dimensions: [service.instance.id], policies: [{name: whole, criteria: {server.e2e: 8s}}]}
  slo/split: {flush_interval: 300ms, dimensions: [service.instance.id], policies: [{name: split, criteria: {server.e2e: 8s}}]}
service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo, batch, slo/split, batch/out], exporters: [otlp_grpc]}`, strings.Join(targets, ", ")))
	require.True(t, loopback.Eventually(func() bool {
		return !slices.ContainsFunc(engines, func(e *collectortest.Engine) bool { return !e.Done() })
	}))
	s.Stop()
	for _, policy := range []string{"whole", "split"} {
		of := " slo.policy.name=" + policy
		assert.Len(t, s.Metrics.Find(abandoned+of), len(engines))
		s.Await(figures{abandoned + of: 0, "slo.engine.requests slo.source.service.instance.id=" + engines[0].Address + of: 301})
	}
}
