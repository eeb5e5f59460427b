package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promapi "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func TestTheRulesRunOnVictoriaMetrics(t *testing.T) {
	t.Parallel()
	s := threePods(8*time.Minute, toEachPod(fleetsim.Fault{Kind: fleetsim.Hang, At: troubleAt})...)
	s.Clients.Patience = 20 * time.Second
	rounds := central.scrape(t, fleetsim.Simulate(s))

	// The offset is no limit. It hides the newest 30 s, which each layer of the rules would wait for.
	address := collectortest.Address(t)
	server, err := loopback.Start(exec.Command("victoria-metrics", "-httpListenAddr", address, "-storageDataPath", t.TempDir(), "-search.latencyOffset", "1s"), "starting http server")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	require.NoError(t, err)
	p := prometheus{API: promapi.NewAPI(client), t: t}
	require.True(t, loopback.Eventually(func() bool { _, _, err := p.Query(t.Context(), "1", time.Now()); return err == nil }))
	importRounds(t, address, rounds, time.Now().Add(-troubleAt-3*time.Minute))
	p.awaitData("slo_offered_requests_total")

	notifier := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(notifier.Close)
	rules := regexp.MustCompile(`interval: \w+`).ReplaceAllString(collectortest.Sloctl(t, "rules", "--config", "examples/fleet-gateway.yaml"), "interval: 2s")
	vmalert, err := loopback.Start(exec.Command("vmalert", "-httpListenAddr", collectortest.Address(t), "-rule", fixture.Write(t, "rules.yaml", rules),
		"-datasource.url", "http://"+address, "-remoteWrite.url", "http://"+address, "-remoteWrite.flushInterval", "500ms",
		"-notifier.url", notifier.URL, "-evaluationInterval", "2s"), "starting http server")
	require.NoError(t, err)
	t.Cleanup(vmalert.Kill)

	// Each new series takes some ten seconds to show, so the alert with the most layers comes last.
	for _, name := range []string{"SLOEngineStalled", "SLOAcuteBurn", "SLOOutage"} {
		p.awaitData(fmt.Sprintf(`ALERTS{alertname=%q, alertstate="firing", %s=%q}`, name, modelLabel, chat))
	}
	for _, name := range []string{"slo:error_budget_left:ratio_30d", "slo:offered_attainment:ratio_rate5m", "slo:group_offered_attainment:ratio_rate5m"} {
		p.awaitData(name)
	}
	assert.Empty(t, slices.DeleteFunc(strings.Split(vmalert.Log(), "\n"), func(line string) bool { return !strings.Contains(line, "\terror\t") }))
}

func importRounds(t *testing.T, address string, rounds []scrapeRound, start time.Time) {
	var lines strings.Builder
	for _, round := range rounds {
		for _, s := range round.series {
			require.NoError(t, json.NewEncoder(&lines).Encode(struct {
				Metric     map[string]string `json:"metric"`
				Values     []float64         `json:"values"`
				Timestamps []int64           `json:"timestamps"`
			}{s.labels.Map(), []float64{s.value}, []int64{start.Add(round.at).UnixMilli()}}))
		}
	}
	response, err := http.Post("http://"+address+"/api/v1/import", "application/json", strings.NewReader(lines.String()))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusNoContent, response.StatusCode)
}
