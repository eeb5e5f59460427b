package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promapi "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

type prometheus struct {
	promapi.API
	t *testing.T
	// at is the time of queries; zero for now.
	at time.Time
}

// startPrometheus returns once every target has been scraped.
func startPrometheus(t *testing.T, rules string, targets ...string) prometheus {
	p := servePrometheus(t, fmt.Sprintf(`
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: collectors, static_configs: [{targets: ["%s"]}]}]`, fixture.Write(t, "rules.yaml", rules), strings.Join(targets, `", "`)), t.TempDir())
	p.await("sum(up)", float64(len(targets)))
	return p
}

func servePrometheus(t *testing.T, config, storage string) prometheus {
	address := collectortest.Address(t)
	server, err := loopback.Start(exec.Command("prometheus", "--config.file", fixture.Write(t, "prometheus.yaml", config), "--web.listen-address", address,
		"--storage.tsdb.path", storage, "--enable-feature", "exemplar-storage"), "Server is ready")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	require.NoError(t, err)
	return prometheus{API: promapi.NewAPI(client), t: t}
}

func (p prometheus) query(expr string) model.Vector {
	result, _, err := p.Query(p.t.Context(), expr, p.at)
	require.NoError(p.t, err, expr)
	return result.(model.Vector)
}

func (p prometheus) await(expr string, want float64) {
	p.t.Helper()
	var got model.Vector
	ok := loopback.Eventually(func() bool { got = p.query(expr); return len(got) == 1 && float64(got[0].Value) == want })
	require.True(p.t, ok, "%s is %v, not %v", expr, got, want)
}

func (p prometheus) awaitData(expr string) {
	p.t.Helper()
	require.True(p.t, loopback.Eventually(func() bool { return len(p.query(expr)) > 0 }), expr)
}

func (p prometheus) awaitExemplar(expr string, trace pcommon.TraceID) {
	p.t.Helper()
	require.True(p.t, loopback.Eventually(func() bool {
		found, err := p.QueryExemplars(p.t.Context(), expr, time.Now().Add(-time.Hour), time.Now())
		require.NoError(p.t, err, expr)
		return slices.ContainsFunc(found, func(series promapi.ExemplarQueryResult) bool {
			return string(series.Exemplars[0].Labels["trace_id"]) == trace.String()
		})
	}), "%s has no exemplar of trace %s", expr, trace)
}

// startGateway runs the gateway example, and returns the address of its metrics page too.
func startGateway(t *testing.T, overrides ...string) (*collectortest.Stage, string) {
	s, page := collectortest.New(t), collectortest.Address(t)
	s.Env = []string{"STATE_DIR=" + t.TempDir(), "POD_NAME=" + page}
	return s.Start(collectortest.Example(t, "fleet-gateway.yaml"), append([]string{collectortest.Quick, fmt.Sprintf(`
processors: {slo: {zero_hold: 3s}}
exporters: {prometheus: {endpoint: %q}}
extensions: {health_check: {endpoint: %q}}`, page, collectortest.Address(t))}, overrides...)...), page
}

func TestThreeCollectorsGiveTheTotalsOfOne(t *testing.T) {
	single, _ := startGateway(t, "service: {pipelines: {metrics: {exporters: [otlp_grpc]}}}")
	var replicas []*collectortest.Stage
	var pages []string
	for range 3 {
		replica, page := startGateway(t)
		replicas, pages = append(replicas, replica), append(pages, page)
	}
	rules := strings.ReplaceAll(collectortest.Sloctl(t, "rules", "--config", "examples/fleet-gateway.yaml"), "interval: 2m", "interval: 1s")
	p := startPrometheus(t, rules, pages...)

	// One miss ends now, so that its exemplar is in the time that is asked for.
	slow := fixture.Spans(1, fixture.Attributes{fixture.TTFT: 9, fixture.E2E: 9, fixture.Model: "other"})
	single.Send(slow)
	replicas[0].Send(slow)
	for _, run := range []string{"steady", "overload", "incident", "edge", "edge-v0", "edge-embed"} {
		for i, batch := range fixture.Batches(t, run) {
			single.Send(batch)
			replicas[i%3].Send(batch)
		}
	}
	for _, scrape := range fixture.Scrapes(t, fixture.Pages(t, "incident")...) {
		replicas[1].SendMetrics(scrape)
	}
	single.Stop()
	require.Equal(t, 1228.0, single.Metrics.Sum("slo.requests"))
	for _, outcome := range []string{"met", "missed", "unknown"} {
		p.await(fmt.Sprintf("sum(slo_requests_total{slo_outcome=%q})", outcome), single.Metrics.Sum("slo.requests slo.outcome="+outcome))
	}
	p.await("sum(slo_tokens_total)", single.Metrics.Sum("slo.tokens"))
	p.await(`sum(slo_engine_requests_total{slo_engine_result="abandoned"})`, 160)

	for _, page := range []string{fixture.Pages(t, "incident")[0], refused, refused} {
		replicas[2].SendMetrics(scrapeWithUp(t, page, 2))
		time.Sleep(time.Second)
	}

	for _, record := range []string{
		"attainment:ratio_rate5m", "goodput_requests:rate5m", "goodput_tokens:rate5m", "offered_attainment:ratio_rate5m",
		"group_offered_attainment:ratio_rate5m", "error_budget_left:ratio_30d", "certain_miss:ratio_rate3d", "judged:increase3d", "trouble:info",
	} {
		p.awaitData("slo:" + record)
	}
	groups, err := p.Rules(t.Context(), nil)
	require.NoError(t, err)
	for _, group := range groups.Groups {
		for _, rule := range group.Rules {
			if recording, ok := rule.(promapi.RecordingRule); ok {
				assert.EqualValues(t, promapi.RuleHealthGood, recording.Health, "%s: %s", recording.Name, recording.LastError)
			} else {
				assert.Empty(t, rule.(promapi.AlertingRule).LastError)
			}
		}
	}
	checkDashboard(t, p, fixture.First(slow).TraceID())
}

func checkDashboard(t *testing.T, p prometheus, missed pcommon.TraceID) {
	text, err := os.ReadFile(fixture.Path(t, "deploy/grafana/dashboard.json"))
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct {
			Targets []struct {
				Expr     string
				Exemplar bool
			}
		}
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	p.awaitData(regexp.MustCompile(`label_values\((\w+), `).FindStringSubmatch(string(text))[1] + `{slo_policy_name="chat"}`)
	withExemplars := 0
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets)
		for _, target := range panel.Targets {
			expr := strings.NewReplacer("$policy", "chat", "$model", ".*", "$__rate_interval", "5m").Replace(target.Expr)
			if p.awaitData(expr); target.Exemplar {
				p.awaitExemplar(expr, missed)
				withExemplars++
			}
		}
	}
	assert.Positive(t, withExemplars)
}

func TestTheFirstMissIsSeenAndAnIdleWindowEnds(t *testing.T) {
	const shortWindow = "processors: {slo: {windows: [4s, 1h]}}"
	first, firstPage := startGateway(t, shortWindow)
	second, secondPage := startGateway(t, shortWindow)
	p := startPrometheus(t, "groups: []", firstPage, secondPage)
	fast := fixture.Attributes{fixture.TTFT: 0.1, fixture.E2E: 1}
	first.Send(fixture.Spans(9, fast), fixture.Spans(1, fast.With(fixture.Attributes{fixture.TTFT: 9})))
	second.Send(fixture.Spans(3, fast))

	p.await("sum(slo_requests_total)", 13)
	p.await("count(sum by (exported_instance) (slo_requests_total))", 2)
	p.await(`round(sum(increase(slo_requests_total{slo_outcome="missed"}[5m])))`, 1)
	p.await(`min(last_over_time(slo_attainment_ratio{slo_window="4s"}[5m]))`, 0.9)
	p.await(`absent(slo_attainment_ratio{slo_window="4s"})`, 1)
	p.await(`min(slo_attainment_ratio{slo_window="1h"})`, 0.9)
}

// firedBy is a promtool test of all the alerts of one severity that have fired by a time.
func firedBy(at time.Duration, severity string, alerts []string) string {
	var samples []string
	for _, alert := range alerts {
		samples = append(samples, fmt.Sprintf(`{labels: '{alertname=%q}', value: 1}`, alert))
	}
	return fmt.Sprintf("  - {expr: 'group by (alertname) (count_over_time(ALERTS{alertstate=\"firing\", severity=%q}[2h]))', eval_time: %.0fs, exp_samples: [%s]}\n",
		severity, at.Seconds(), strings.Join(samples, ", "))
}
