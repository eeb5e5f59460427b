//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

func TestClientsExampleJoinsTheIncidentInEitherOrder(t *testing.T) {
	for _, clientsFirst := range []bool{false, true} {
		t.Run(fmt.Sprint(clientsFirst), func(t *testing.T) {
			t.Parallel()
			batches := append(fixture.Batches(t, "incident"), fixture.IncidentClients(t))
			if clientsFirst {
				slices.Reverse(batches)
			}
			s := collectortest.New(t).Start(collectortest.Example(t, "clients.yaml"), collectortest.Quick)
			s.Send(batches...)
			s.Await(figures{
				"slo.requests slo.population=client": 488, "slo.misses slo.cause=failed": 161,
				"slo.criterion.requests slo.criterion.key=server.ttft": 327, "slo.unknowns": 0,
			})
		})
	}
}

func TestSidecarExample(t *testing.T) {
	t.Parallel()
	s, page := collectortest.New(t), collectortest.Address(t)
	s.Env = []string{"METRICS_ADDRESS=" + page, "ENGINE_ADDRESS=" + collectortest.NewEngine(t, []string{"vllm:num_requests_running 4\n"}).Address}
	s.Start(collectortest.Example(t, "fleet-sidecar.yaml"), collectortest.Quick, "processors: {slo: {zero_hold: 0s}}")
	s.Send(fixture.Spans(3, fixture.Attributes{fixture.TTFT: 9}))
	want := regexp.MustCompile(`(?s)slo_engine_load{[^}]*} 4\n.*slo_requests_total{[^}]*slo_outcome="missed"[^}]*} 3\n`)
	assert.True(t, loopback.Eventually(func() bool {
		response, err := http.Get("http://" + page + "/metrics")
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		return err == nil && want.Match(text)
	}))
}

func TestSGLangExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t)
	s.Env = []string{"SCRAPE_INTERVAL=200ms", "ENGINE_ADDRESS=" + collectortest.NewEngine(t, []string{"# TYPE sglang:num_queue_reqs gauge\nsglang:num_queue_reqs 4\n"}).Address}
	s.Start(collectortest.Example(t, "sglang.yaml"), collectortest.Quick)
	span := fixture.Attributes{"module": "sglang::request", fixture.TTFT: 0.1, fixture.Prefill: 0.1, fixture.Decode: 0.1, fixture.Output: 11}
	s.Send(fixture.Spans(1, span, span.With(fixture.Attributes{fixture.TTFT: 0.9, fixture.Prefill: 0.9})))
	s.Await(figures{"slo.requests slo.outcome=met": 1, "slo.misses slo.cause=unattributed": 1, "slo.engine.load slo.engine.state=waiting": 4})
}

func TestTensorRTExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Example(t, "tensorrt-llm.yaml"), collectortest.Quick)
	s.Send(fixture.Spans(1, fixture.Attributes{fixture.RequestID: 7, fixture.TTFT: 0.9, "gen_ai.latency.kv_cache_transfer_time": 0.7}))
	s.Await(figures{"slo.misses slo.cause=transfer": 1})
}

func TestTokenSpeedExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t)
	s.Env = []string{"ENGINE_LOG=testdata/made-up/tokenspeed.log"}
	s.Start(collectortest.Example(t, "tokenspeed.yaml"), "receivers: {file_log: {start_at: beginning}}\nconnectors: {slo: {flush_interval: 100ms}}")
	s.Await(figures{"slo.requests slo.outcome=met gen_ai.request.model=my-model": 1, "slo.requests slo.outcome=missed": 2})
}

func TestFastDeployExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Example(t, "fastdeploy.yaml"))
	s.SendLogs(fixture.Logs(fixture.Read(t, "made-up/fastdeploy.sse")))
	s.Stop()
	s.Await(ofEach(1))
	if assert.Len(t, s.Logs(), 10) {
		assert.Equal(t, "criteria_met", metricsink.Texts(s.Logs()[3].Attributes())["slo.verdict"])
	}
}

func TestGglibExample(t *testing.T) {
	t.Parallel()
	const key = "made-up-key"
	var once sync.Once
	status, refused := fixture.Read(t, "made-up/gglib-status.json"), make(chan struct{}, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(refused) == 0 || r.Header.Get("Authorization") != "Bearer "+key {
			once.Do(func() { refused <- struct{}{} })
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, status)
	}))
	t.Cleanup(proxy.Close)
	s := collectortest.New(t)
	s.Env = []string{"ENGINE_ADDRESS=" + proxy.Listener.Addr().String(), "GGLIB_API_KEY=" + key}
	s.Start(collectortest.Example(t, "gglib.yaml"), collectortest.Quick, "receivers: {gglib: {collection_interval: 200ms, initial_delay: 0s}}")
	s.Await(figures{
		"slo.engine.queue_breached slo.policy.name=chat gen_ai.request.model=small": 1, "slo.engine.queue_breached gen_ai.request.model=big": 0,
		"slo.engine.load slo.engine.state=waiting": 3, "gglib.swaps": 4,
	})
	assert.Contains(t, s.Collector.Log(), "401 Unauthorized")
	assert.NotContains(t, s.Collector.Log(), key)
}
