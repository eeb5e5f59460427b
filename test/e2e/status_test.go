//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// statusOfChat has one window, which holds a whole recording.
func statusOfChat(address string) string {
	return fmt.Sprintf(`processors: {slo: {windows: [1h], status: {endpoint: %q},
  policies: [{name: chat, attainment_target: 0.9, criteria: {server.ttft: 5s}}]}}`, address)
}

func sloctlStatus(t *testing.T, args ...string) (output string, exit int) {
	command := exec.Command(fixture.Path(t, "dist/sloctl"), append([]string{"status"}, args...)...)
	stdout, _ := command.Output()
	return string(stdout), command.ProcessState.ExitCode()
}

func awaitStatus(t *testing.T, address string, holds func(*status.Report) bool) (report *status.Report, exit int) {
	t.Helper()
	var output string
	require.True(t, loopback.Eventually(func() bool {
		report = &status.Report{}
		output, exit = sloctlStatus(t, "--json", address)
		return json.Unmarshal([]byte(output), report) == nil && holds(report)
	}), output)
	return report, exit
}

func TestTheStatusEqualsTheExportedGauges(t *testing.T) {
	for run, want := range map[string]struct {
		state    status.State
		exit     int
		finished float64
		reason   string
	}{
		"untidy": {status.OK, 0, 503, "34 clients left"}, "queue-leavers": {status.Failing, 1, 758, "400 clients left"},
		"crash": {status.Failing, 1, 276, "no engine served for 150 s"}, "stall": {status.Failing, 1, 436, "no engine served for 120 s"},
	} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			address := collectortest.Address(t)
			s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, statusOfChat(address))
			output, exit := sloctlStatus(t, address)
			assert.Equal(t, 3, exit)
			assert.Contains(t, output, "No span or log record has arrived")

			collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/"+run)
			assert.EventuallyWithT(t, func(c *assert.CollectT) {
				report, exit := awaitStatus(t, address, func(r *status.Report) bool {
					return r.Policies[0].Requests.Met+r.Policies[0].Requests.Missed == want.finished && strings.Contains(r.Reason, want.reason)
				})
				assert.Equal(c, want.state, report.State)
				assert.Equal(c, want.exit, exit)
				g := report.Policies[0].Groups[0]
				shown := figures{
					"slo.offered.attainment slo.bound=lower": *g.Attainment.Lower, "slo.offered.attainment slo.bound=upper": g.Attainment.Upper,
					"slo.attainment slo.bound=lower": *g.SpanAttainment.Lower, "slo.requests slo.outcome=missed": g.Requests.Missed,
					"slo.abandoned slo.abandoned.kind=driven_away": *g.EngineRequests.DrivenAway, "slo.engine.outage": g.OutageSeconds,
					"slo.engine.load slo.engine.state=waiting": *g.Engines.Waiting, "slo.engines slo.engine.health=serving": g.Engines.Serving,
				}
				for _, cause := range g.Causes {
					shown["slo.misses slo.cause="+cause.Cause] = cause.Misses
				}
				for query, value := range shown {
					assert.NotEmpty(c, s.Metrics.Find(query), query)
					assert.InDelta(c, s.Metrics.Sum(query), value, 1e-9, query)
				}
				// A rate's time grows between the two readings.
				assert.InEpsilon(c, s.Metrics.Sum("slo.goodput.requests slo.bound=lower"), *g.GoodputRequests.Lower, 0.01)
			}, loopback.Patience, loopback.Patience/100)
		})
	}
}

func TestTheStatusOfAConnectorAndOfAProcessorWithNoMetricsPipeline(t *testing.T) {
	t.Parallel()
	const settings = `{slo: {lateness: 0s, flush_interval: 100ms, status: {endpoint: %q}, policies: [{name: p, criteria: {server.e2e: 1s}}]}}`
	for _, config := range []string{
		"processors: " + settings + "\nservice: {pipelines: {traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}}}",
		"connectors: " + settings + "\nservice: {pipelines: {traces: {receivers: [otlp], exporters: [slo]}, metrics: {receivers: [slo], exporters: [otlp_grpc]}}}",
	} {
		address := collectortest.Address(t)
		s := collectortest.New(t).Start(fmt.Sprintf(config, address))
		s.Send(fixture.Spans(3, fixture.Attributes{fixture.E2E: 2, fixture.Model: "m\x1b[2J", "gen_ai.prompt": "a secret"}))
		awaitStatus(t, "http://"+address+status.Path, func(r *status.Report) bool { return r.Policies[0].Requests.Missed == 3 })
		text, _ := sloctlStatus(t, address)
		asJSON, _ := sloctlStatus(t, "--json", address)
		assert.Contains(t, text, `m\x1b[2J`)
		assert.NotContains(t, text+asJSON, "secret")
		s.Stop()
	}
}

func TestAStatusPortInUseStopsTheStartAndAReloadFreesIt(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address, s := taken.Addr().String(), collectortest.New(t)
	output, err := s.Command(collectortest.Base, statusOfChat(address)).CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, "status: cannot serve the page at "+address+": .*address already in use", string(output))

	require.NoError(t, taken.Close())
	s.Start(collectortest.Base, collectortest.Quick, statusOfChat(address))
	s.Send(fixture.Spans(1, fixture.Attributes{fixture.TTFT: 1, fixture.E2E: 2}))
	before, _ := awaitStatus(t, address, func(r *status.Report) bool { return r.State == status.OK })
	reload(t, s, 1)
	awaitStatus(t, address, func(r *status.Report) bool { return r.Collector.Started.After(before.Collector.Started) })
	s.Stop()
	_, exit := sloctlStatus(t, address)
	assert.Equal(t, 3, exit, "a Collector that does not answer")
}

func TestSloctlStatusTrustsNoOtherServer(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"state": "ok"}`) }))
	defer other.Close()
	_, exit := sloctlStatus(t, other.URL)
	assert.Equal(t, 3, exit)
	_, exit = sloctlStatus(t, "ftp://127.0.0.1")
	assert.Equal(t, 2, exit)
}
