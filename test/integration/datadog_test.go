package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/receiver/datadogreceiver"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type figures = map[string]float64

// receivers guards the map, with no lock of its own, in which the Datadog factory keeps its receivers.
var receivers sync.Mutex

// startDatadogReceiver runs the real receiver in front of the built Collector, and returns its address.
func startDatadogReceiver(t *testing.T, s *collectortest.Stage) string {
	factory, address := datadogreceiver.NewFactory(), collectortest.Address(t)
	cfg := factory.CreateDefaultConfig()
	require.NoError(t, confmap.NewFromStringMap(map[string]any{"endpoint": address}).Unmarshal(cfg))
	forward, err := consumer.NewMetrics(func(_ context.Context, metrics pmetric.Metrics) error {
		s.SendMetrics(metrics)
		return nil
	})
	require.NoError(t, err)
	receivers.Lock()
	defer receivers.Unlock()
	receiver, err := factory.CreateMetrics(t.Context(), receivertest.NewNopSettings(factory.Type()), cfg, forward)
	require.NoError(t, err)
	require.NoError(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() {
		receivers.Lock()
		defer receivers.Unlock()
		require.NoError(t, receiver.Shutdown(context.Background()))
	})
	return address
}

func TestThroughTheRealDatadogReceiver(t *testing.T) {
	for run, want := range map[string]figures{
		"incident": {"slo.engine.requests slo.engine.result=abandoned": 160, "slo.offered.attainment slo.bound=lower": 328.0 / 488},
		"overload": {"slo.engine.requests slo.engine.result=abandoned": 0, "slo.engine.requests": 401},
		"steady": {
			"slo.aggregate.criterion.attainment gen_ai.request.model=sim-model-a slo.criterion.key=server.ttft slo.bound=lower": 134.0 / 301,
			"slo.aggregate.criterion.attainment gen_ai.request.model=sim-model-a slo.criterion.key=server.ttft slo.bound=upper": 284.0 / 301,
		},
	} {
		for _, perBucket := range []bool{false, true} {
			t.Run(fmt.Sprint(run, perBucket), func(t *testing.T) {
				t.Parallel()
				criteria := map[bool]string{true: "server.e2e: 8s", false: "server.ttft: 150ms"}[run == "incident"]
				s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, "processors: {slo: {windows: [5m], policies: [{name: p, criteria: {"+criteria+"}}]}}")
				address, agent := startDatadogReceiver(t, s), fixture.DatadogAgent{PerBucket: perBucket}
				collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/"+run+"/spans.jsonl.gz")
				for _, scrape := range fixture.Scrapes(t, fixture.Pages(t, run)...) {
					for part := range slices.Chunk(agent.Check(scrape), 17) {
						body, err := json.Marshal(map[string][]fixture.DatadogSeries{"series": part})
						require.NoError(t, err)
						response, err := http.Post("http://"+address+"/api/v1/series", "application/json", bytes.NewReader(body))
						require.NoError(t, err)
						require.NoError(t, response.Body.Close())
						require.Equal(t, http.StatusAccepted, response.StatusCode)
					}
				}
				s.Await(want)
			})
		}
	}
}
