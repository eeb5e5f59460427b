package sloctl

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func evalMonth(tb testing.TB, month fakeprom.Month, url string) result {
	return sloctl(tb, "", "eval --json --slo server.ttft:500 --target 0.99"+during(month.Start, month.Start.Add(month.Length))+url)
}

// errorsOf fails unless the month's three incidents are the only ones found.
// It returns the error of the worse bound on attainment, and the largest error in a start or an end.
func errorsOf(tb testing.TB, month fakeprom.Month, got result) (points float64, edge time.Duration) {
	require.Empty(tb, got.stderr)
	var said struct {
		Details struct {
			Engine struct {
				Lower float64 `json:"offered_attainment_lower"`
				Upper float64 `json:"offered_attainment_upper"`
			}
			Incidents []struct {
				Start, End time.Time
				Cause      incidents.Cause
			}
		}
	}
	require.NoError(tb, json.Unmarshal([]byte(got.stdout), &said))
	spells := map[incidents.Cause]fakeprom.Spell{incidents.MoreTraffic: month.Surge, incidents.Outage: month.Crash, incidents.OneReplica: month.SlowReplica}
	for _, found := range said.Details.Incidents {
		require.Contains(tb, spells, found.Cause, said.Details.Incidents)
		spell := spells[found.Cause]
		delete(spells, found.Cause)
		edge = max(edge, (found.Start.Sub(month.Start) - spell.From).Abs(), (found.End.Sub(month.Start) - spell.To).Abs())
	}
	require.Empty(tb, spells, "were not found")
	bounds := said.Details.Engine
	return 100 * max(math.Abs(bounds.Lower-month.Attainment()), math.Abs(bounds.Upper-month.Attainment())), edge
}

func TestDaysThatAreReadInStepsKeepTheirIncidents(t *testing.T) {
	t.Parallel()
	month := fakeprom.NewMonth(longAgo, 3*24*time.Hour, 3)
	points, edge := errorsOf(t, month, evalMonth(t, month, month.Serve().Start(t)))
	assert.Less(t, points, 0.16, "the share that the crash turned away, which the upper bound leaves out")
	assert.LessOrEqual(t, edge, time.Minute)
}

// BenchmarkEvalOfThreeAndThirtyDaysOfHistory runs the server in the same process, so the server's time and memory are among the figures.
// The goals for thirty days are a minute, 300 MB, three incidents, 0.1 points, ten times the time and about the same memory.
func BenchmarkEvalOfThreeAndThirtyDaysOfHistory(b *testing.B) {
	type cost struct{ megabytes, cpuSeconds float64 }
	for b.Loop() {
		var costs []cost
		for _, days := range []time.Duration{3, 30} {
			month := fakeprom.NewMonth(longAgo, days*24*time.Hour, 12)
			server := month.Serve()
			var got result
			start, cpu := time.Now(), fixture.ProcessCPU()
			peak := peakMemory(func() { got = evalMonth(b, month, server.Start(b)) })
			costs = append(costs, cost{peak, (fixture.ProcessCPU() - cpu).Seconds()})
			// The month's figures replace those of the three days.
			b.ReportMetric(time.Since(start).Seconds(), "month-s")
			points, edge := errorsOf(b, month, got)
			b.ReportMetric(points, "points-off")
			b.ReportMetric(edge.Seconds(), "edge-off-s")
			b.ReportMetric(float64(server.Served.Load())/1e6, "million-samples")
		}
		days, month := costs[0], costs[1]
		b.ReportMetric(month.cpuSeconds, "month-cpu-s")
		b.ReportMetric(month.megabytes, "month-MB")
		b.ReportMetric(month.cpuSeconds/days.cpuSeconds, "x-cpu")
		b.ReportMetric(month.megabytes/days.megabytes, "x-memory")
	}
	b.ReportMetric(0, "ns/op")
}
