package integration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// storedByAPair returns the Collectors' series as two Prometheus replicas would both hold them.
func storedByAPair(rounds []scrapeRound, start time.Time) (matrix model.Matrix) {
	for i, replica := range []model.LabelValue{"a", "b"} {
		streams := map[string]*model.SampleStream{}
		for _, round := range rounds {
			for text, series := range round.series {
				if streams[text] == nil {
					streams[text] = &model.SampleStream{Metric: model.Metric{"prometheus_replica": replica}}
					series.labels.Range(func(l labels.Label) { streams[text].Metric[model.LabelName(l.Name)] = model.LabelValue(l.Value) })
					matrix = append(matrix, streams[text])
				}
				at := start.Add(round.at + time.Duration(i)*time.Second)
				streams[text].Values = append(streams[text].Values, model.SamplePair{Timestamp: model.TimeFromUnixNano(at.UnixNano()), Value: model.SampleValue(series.value)})
			}
		}
	}
	return matrix
}

func TestARealServerGivesBackWhatCollectorsCounted(t *testing.T) {
	t.Parallel()
	s := fleetsim.Default()
	s.Models[0].Replicas, s.Policy.TTFT = 2, 1500*time.Millisecond // The limit lies inside a bucket.
	s.Load = []fleetsim.Phase{{For: 3 * time.Minute}, {For: 4 * time.Minute, Rate: 6}, {For: 2 * time.Minute}}
	s.Faults = []fleetsim.Fault{{Kind: fleetsim.Surge, At: 5 * time.Minute, For: 30 * time.Second, Factor: 5}}
	run, began := fleetsim.Simulate(s), time.Now().Add(-time.Hour).Truncate(time.Second)
	var met, all float64
	for _, request := range run.Requests {
		if all++; request.Outcome == fleetsim.Met {
			met++
		}
	}
	require.Less(t, met, 0.99*all)
	var engines fakeprom.Store
	engines.AddRun(t, run, began, nil)
	counts := storedByAPair(divided.scrape(t, run), began)
	config := fixture.Write(t, "collector.yaml", fmt.Sprintf("{processors: {slo: %s}, service: {pipelines: {metrics: {processors: [slo]}}}}", settingsOf(s)))

	for held, matrix := range map[string]model.Matrix{"alone": counts, "beside the engines": slices.Concat(counts, withoutMarkers(engines.Matrix()))} {
		for name, start := range historyServers {
			t.Run(name+" "+held, func(t *testing.T) {
				period := fakeprom.Period(began.Add(time.Minute), began.Add(s.Length()))
				output := collectortest.Sloctl(t, append([]string{"eval", "--json", "--config", config, start(t, matrix)}, period...)...)
				require.Equal(t, 1, strings.Count(output, "\n"))
				var got struct {
					Offered, Met float64
					Lower        float64 `json:"attainment_lower"`
					Upper        float64 `json:"attainment_upper"`
				}
				require.NoError(t, json.Unmarshal([]byte(output), &got))
				assert.Equal(t, []float64{met, all}, []float64{got.Met, got.Offered})
				assert.InDeltaSlice(t, []float64{met / all, met / all}, []float64{got.Lower, got.Upper}, 1e-9)
			})
		}
	}
}
