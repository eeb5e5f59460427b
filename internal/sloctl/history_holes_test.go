package sloctl

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// steadyFor has engines that always hold requests, so that a repeated sample would look like a stall.
func steadyFor(length time.Duration, faults ...fleetsim.Fault) fleetsim.Scenario {
	s := fleetsim.Default()
	s.Models[0].Replicas = 2
	s.Clients.OutputTokens = 600
	s.Scraping.Interval = 15 * time.Second
	s.Load = []fleetsim.Phase{{For: 30 * time.Second}, {For: length - 30*time.Second, Rate: 1}}
	s.Faults = faults
	return s
}

func TestWhatAServerDoesNotHoldStopsTheGate(t *testing.T) {
	// The longer is read in steps.
	for _, length := range []time.Duration{30 * time.Minute, 130 * time.Minute} {
		whole := scrapeFleet(t, steadyFor(length))
		for name, c := range map[string]struct {
			stored  scraped
			message string
		}{
			"nothing":               {whole, ""},
			"the usual lag":         {whole.changed(without(length-70*time.Second, length)), ""},
			"a moment":              {whole.changed(without(15*time.Minute, 16*time.Minute)), ""},
			"the start":             {whole.changed(without(0, 10*time.Minute)), "give a later --from"},
			"the end":               {whole.changed(without(length-3*time.Minute, length)), "give an earlier --to"},
			"less than a look-back": {whole.changed(without(15*time.Minute, 18*time.Minute)), "holds nothing of the engines from"},
			"a long time":           {whole.changed(without(5*time.Minute, 25*time.Minute), withoutUp), "holds nothing of the engines from"},
			"two times":             {whole.changed(without(5*time.Minute, 8*time.Minute), without(20*time.Minute, 24*time.Minute)), "in 2 holes"},
		} {
			t.Run(length.String()+" "+name, func(t *testing.T) {
				t.Parallel()
				got := c.stored.eval(t, "--gate --json")
				if c.message == "" {
					assert.Zero(t, got.code, got.stderr)
				} else {
					assert.Equal(t, exitUndecided, got.code)
					assert.Contains(t, got.stderr, c.message)
				}
				got.code = 0
				expect(t, got.objects(t)[0], fields{"details/engine/outage_seconds": 0, "details/engine/killed": 0, "details/engine/abandoned": 0})
			})
		}
	}
}

func TestTargetsThatGoAreAnOutageAndNoHole(t *testing.T) {
	gone := fleetsim.Fault{Kind: fleetsim.Replacement, At: 10 * time.Minute}
	s := steadyFor(20*time.Minute, gone)
	s.Models[0].Replicas = 1
	got := scrapeFleet(t, s).eval(t, "--json")
	assert.NotContains(t, got.stderr, "--to")
	assert.InDelta(t, 600, got.objects(t)[0]["details/engine/outage_seconds"], 15)
}

func TestWhatHappensBetweenTwoStepsIsFound(t *testing.T) {
	const at, length = 61 * time.Minute, 130 * time.Minute
	for name, f := range map[string]fleetsim.Fault{
		"a restart": {Kind: fleetsim.Crash, At: at - 50*time.Second, For: 45 * time.Second},
		"a stall":   {Kind: fleetsim.Hang, At: at - 50*time.Second, For: 70 * time.Second},
		"a surge":   {Kind: fleetsim.Surge, At: at - 50*time.Second, For: 40 * time.Second, Factor: 30},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := steadyFor(length, f)
			s.Models[0].Replicas = 1
			s.Clients.Patience = 20 * time.Second
			stored := scrapeFleet(t, s)
			inSteps := stored.eval(t, "--json").objects(t)[0]
			stored.length = 90 * time.Minute
			whole := stored.eval(t, "--json").objects(t)[0]
			require.Less(t, whole["details/engine/offered_attainment_lower"], 0.999)
			for _, count := range []string{"outage_seconds", "killed", "turned_away", "abandoned", "driven_away"} {
				assert.InDelta(t, whole["details/engine/"+count], inSteps["details/engine/"+count], 1, count)
			}
		})
	}
}

func TestAPageThatIsTooLargeIsSplit(t *testing.T) {
	month := fakeprom.NewMonth(longAgo, 12*time.Hour, 1)
	line := "eval --json --slo server.ttft:500" + during(longAgo, longAgo.Add(month.Length))
	server := month.Serve()
	want := sloctl(t, "", line+server.Start(t)).objects(t)[0]
	assert.InDelta(t, month.Attainment(), want["details/engine/offered_attainment_lower"], 0.005)
	assert.Less(t, server.Served.Load(), int64(len(server.Series)*server.Series[0].Len/2), "most of it is read in steps")

	server.MaxSamples = 8000
	assertSameEngines(t, want, sloctl(t, "", line+server.Start(t)).objects(t)[0])

	server.MaxSamples = 10
	got := sloctl(t, "", line+server.Start(t))
	assert.Equal(t, exitInput, got.code)
	assert.Contains(t, got.stderr, "too many samples")
}

func TestAServerWithNothingToReadSaysWhatWasAskedFor(t *testing.T) {
	stored := scrapeFleet(t, fleetsim.Default())
	got := stored.eval(t, `--selector {namespace="prod"}`)
	assert.Equal(t, exitInput, got.code)
	assert.Regexp(t, `no metrics of a known engine or gateway that match \{namespace="prod"\}, such as vllm:.*, from 20`, got.stderr)

	got = stored.changed(func(s *model.SampleStream) {
		if name := string(s.Metric["__name__"]); strings.HasPrefix(name, "vllm:time_to_first_token_seconds_") {
			s.Metric["__name__"] = "vllm:time_to_first_token_seconds"
		}
	}).eval(t, "--gate")
	assert.Equal(t, exitUndecided, got.code)
	assert.Contains(t, got.stderr, "native histogram")
}
