package sloctl

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

func withoutMarkers(s *model.SampleStream) {
	s.Values = slices.DeleteFunc(s.Values, func(p model.SamplePair) bool { return math.IsNaN(float64(p.Value)) })
}

func TestWhatEachKindOfEngineReadsAs(t *testing.T) {
	// The longer is read in steps.
	for _, length := range []time.Duration{30 * time.Minute, 130 * time.Minute} {
		at := length - 10*time.Minute
		fleet := func(replicas int, faults ...fleetsim.Fault) fleetsim.Scenario {
			s := steadyFor(length, faults...)
			s.Models[0].Replicas = replicas
			return s
		}
		idle := fleet(1)
		idle.Load = []fleetsim.Phase{{For: 30 * time.Second}, {For: 5 * time.Minute, Rate: 1}, {For: length - 330*time.Second}}
		for name, c := range map[string]struct {
			fleetsim.Scenario
			outage time.Duration
		}{
			"dead":               {fleet(1, fleetsim.Fault{Kind: fleetsim.Crash, At: at}), 10 * time.Minute},
			"idle":               {idle, 0},
			"replaced":           {fleet(1, fleetsim.Fault{Kind: fleetsim.Replacement, At: at, For: 3 * time.Minute}), 3 * time.Minute},
			"updated":            {fleet(2, fleetsim.Fault{Kind: fleetsim.RollingUpdate, At: at, For: time.Minute}), 0},
			"one of many dead":   {fleet(4, fleetsim.Fault{Kind: fleetsim.Crash, At: at}), 0},
			"one of many unseen": {fleet(4, fleetsim.Fault{Kind: fleetsim.ScrapeFailure, At: at, For: 4 * time.Minute}), 0},
		} {
			t.Run(length.String()+" "+name, func(t *testing.T) {
				t.Parallel()
				once := scrapeFleet(t, c.Scenario)
				got := once.eval(t, "--json")
				want := got.objects(t)[0]
				assert.InDelta(t, c.outage.Seconds(), want["details/engine/outage_seconds"], 2*c.Scraping.Interval.Seconds())
				assert.NotRegexp(t, "http://|twice", got.stderr, "the server lacks nothing, and no engine is taken for another")

				twice := once.and(once.changed(labelled("job", "again"), later(2*time.Second))).eval(t, "--json")
				assert.Equal(t, got.stderr, twice.stderr)
				assertSameEngines(t, want, twice.objects(t)[0])
			})
		}
	}
}

func TestStepsThatRepeatASeriesWhichHasEndedShowNoStall(t *testing.T) {
	gone := fleetsim.Fault{Kind: fleetsim.Replacement, At: 61 * time.Minute}
	marked := scrapeFleet(t, steadyFor(130*time.Minute, gone))
	got := marked.changed(withoutMarkers).eval(t, "--json")
	assert.NotContains(t, got.stdout, `"stall"`)
	assertSameEngines(t, marked.eval(t, "--json").objects(t)[0], got.objects(t)[0])
}

func TestAServersLastDayIsReadUnlessAPeriodIsGiven(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	now := time.Now()
	url := fakeprom.NewMonth(now.Add(-3*day), 4*day, 1).Serve().Start(t)
	offered := func(period string) any {
		return sloctl(t, "", "eval --json --slo server.ttft:500 "+period+url).objects(t)[0]["details/engine/offered"]
	}
	assert.InEpsilon(t, offered(during(now.Add(-day), now)), offered(""), 0.001)
}
