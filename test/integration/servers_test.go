package integration

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// historyServers each start with the series in them, and return their URL.
var historyServers = map[string]func(*testing.T, model.Matrix) string{"Prometheus": backfilledPrometheus, "VictoriaMetrics": backfilledVictoriaMetrics}

func backfilledPrometheus(t *testing.T, matrix model.Matrix) string {
	var text strings.Builder
	for _, series := range matrix {
		name := series.Metric.String()
		for _, sample := range series.Values {
			fmt.Fprintf(&text, "%s %s %s\n", strings.ReplaceAll(name, `", `, `",`), sample.Value, sample.Timestamp)
		}
	}
	storage, address := t.TempDir(), collectortest.Address(t)
	output, err := exec.Command("promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration", "18h",
		fixture.Write(t, "series.txt", text.String()+"# EOF\n"), storage).CombinedOutput()
	require.NoError(t, err, string(output))
	server, err := loopback.Start(exec.Command("prometheus", "--config.file", fixture.Write(t, "prometheus.yaml", "{}"), "--web.listen-address", address,
		"--storage.tsdb.path", storage, "--storage.tsdb.retention.time", "100y"), "Server is ready")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return "http://" + address
}

func backfilledVictoriaMetrics(t *testing.T, matrix model.Matrix) string {
	address := collectortest.Address(t)
	server, err := loopback.Start(exec.Command("victoria-metrics", "-httpListenAddr", address, "-storageDataPath", t.TempDir(), "-retentionPeriod", "100y"), "starting http server")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	post := func(path, body string) bool {
		response, err := http.Post("http://"+address+path, "application/json", strings.NewReader(body))
		return err == nil && response.Body.Close() == nil && response.StatusCode < http.StatusMultipleChoices
	}
	var lines strings.Builder
	for _, series := range matrix {
		line := struct {
			Metric     model.Metric `json:"metric"`
			Values     []float64    `json:"values"`
			Timestamps []int64      `json:"timestamps"`
		}{Metric: series.Metric}
		for _, sample := range series.Values {
			if !math.IsInf(float64(sample.Value), 0) { // JSON has none, and no series that is read does.
				line.Values, line.Timestamps = append(line.Values, float64(sample.Value)), append(line.Timestamps, int64(sample.Timestamp))
			}
		}
		require.NoError(t, json.NewEncoder(&lines).Encode(line))
	}
	require.True(t, loopback.Eventually(func() bool { return post("/health", "") }))
	require.True(t, post("/api/v1/import", lines.String()))
	require.True(t, post("/internal/force_flush", ""))
	return "http://" + address
}

// withoutMarkers leaves out what cannot be backfilled.
func withoutMarkers(matrix model.Matrix) model.Matrix {
	for _, series := range matrix {
		series.Values = slices.DeleteFunc(series.Values, func(s model.SamplePair) bool { return math.IsNaN(float64(s.Value)) })
	}
	return matrix
}

// engineFigures returns the numbers in details.engine of each line that eval prints.
func engineFigures(t *testing.T, arguments ...string) (all []map[string]float64) {
	for line := range strings.Lines(collectortest.Sloctl(t, append([]string{"eval", "--json"}, arguments...)...)) {
		var evaluation struct {
			Details struct{ Engine map[string]json.RawMessage }
		}
		require.NoError(t, json.Unmarshal([]byte(line), &evaluation))
		figures := map[string]float64{}
		for name, text := range evaluation.Details.Engine {
			if number, err := strconv.ParseFloat(string(text), 64); err == nil {
				figures[name] = number
			}
		}
		all = append(all, figures)
	}
	return all
}

func assertWithinAPoint(t *testing.T, want, got []map[string]float64) {
	require.Len(t, got, len(want))
	for i := range want {
		require.Positive(t, want[i]["offered"])
		assert.Len(t, got[i], len(want[i]), "the same figures are withheld")
		for name, figure := range want[i] {
			whole := want[i]["offered"]
			if strings.Contains(name, "attainment") {
				whole = 1
			} else if name == "outage_seconds" {
				whole = figure
			}
			assert.InDelta(t, figure, got[i][name], 0.01*whole, name)
		}
	}
}

func TestEachRecordingInARealServerGivesTheFiguresOfItsFiles(t *testing.T) {
	t.Parallel()
	var store fakeprom.Store
	periods := map[string][]string{}
	for _, recording := range fakeprom.Recordings(t) {
		periods[recording.Name] = fakeprom.Period(store.AddRecording(t, recording.Name))
	}
	for name, start := range historyServers {
		t.Run(name, func(t *testing.T) {
			url := start(t, store.Matrix())
			for _, recording := range fakeprom.Recordings(t) {
				t.Run(recording.Name, func(t *testing.T) {
					policy := []string{"--slo", "server.ttft:500", "--slo", "server.e2e:10000"}
					if recording.Name == "litellm" {
						policy = []string{"--slo", "client.ttft:500", "--by", "gen_ai.request.model"}
					}
					asked := slices.Concat(policy, periods[recording.Name], []string{"--selector", fmt.Sprintf("{namespace=%q}", recording.Name), url})
					assertWithinAPoint(t, engineFigures(t, slices.Concat(policy, recording.Folders)...), engineFigures(t, asked...))
				})
			}
		})
	}
}

func TestARealServersStepsGiveTheFiguresOfEveryScrape(t *testing.T) {
	t.Parallel()
	s := fleetsim.Default()
	s.Models[0].Replicas = 2
	s.Clients.OutputTokens = 600
	s.Clients.Patience = 20 * time.Second
	s.Scraping.Interval = 15 * time.Second
	s.Load = []fleetsim.Phase{{For: 30 * time.Second}, {For: 5 * time.Hour, Rate: 1}}
	for replica := range 2 {
		s.Faults = append(s.Faults,
			fleetsim.Fault{Kind: fleetsim.Crash, At: 61 * time.Minute, For: 50 * time.Second, Replica: replica},
			fleetsim.Fault{Kind: fleetsim.Hang, At: 183 * time.Minute, For: 80 * time.Second, Replica: replica})
	}
	s.Faults = append(s.Faults, fleetsim.Fault{Kind: fleetsim.Surge, At: 241 * time.Minute, For: time.Minute, Factor: 30})
	run, began, folder := fleetsim.Simulate(s), time.Now().Add(-s.Length()-time.Hour).Truncate(time.Second), t.TempDir()
	var store fakeprom.Store
	store.AddRun(t, run, began, nil)
	run.Events = slices.DeleteFunc(run.Events, func(e fleetsim.Event) bool { return e.Spans != nil })
	require.NoError(t, run.WriteFiles(folder, began))

	want := engineFigures(t, "--slo", "server.ttft:1000", folder)
	require.Greater(t, want[0]["outage_seconds"], 100.0)
	require.Positive(t, want[0]["driven_away"])
	for name, start := range historyServers {
		t.Run(name, func(t *testing.T) {
			url := start(t, withoutMarkers(store.Matrix()))
			got := engineFigures(t, append(fakeprom.Period(began, began.Add(s.Length())), "--slo", "server.ttft:1000", url)...)
			assertWithinAPoint(t, want, got)
			assert.Equal(t, want[0]["finished"], got[0]["finished"])
		})
	}
}
