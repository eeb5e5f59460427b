package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

type (
	scenario = fleetsim.Scenario
	fault    = fleetsim.Fault
)

// incidents are changes to the default scenario. Each says what its verdict must be, so that no exemption can excuse it.
var incidents = []struct {
	name   string
	class  class
	change func(*scenario)
}{
	{"one of two replicas hangs", failing, func(s *scenario) {
		s.Models[0].Replicas = 2
		s.Clients.OutputTokens = 300
		s.Faults = []fault{{Kind: fleetsim.Hang, At: 2 * time.Minute}}
	}},
	{"the queue starves", failing, func(s *scenario) { s.Faults = []fault{{Kind: fleetsim.Starvation, At: 2 * time.Minute}} }},
	{"one rank starts nothing", failing, func(s *scenario) {
		s.Dialect = fleetsim.MultiprocessVLLM
		s.Models[0].Ranks = 2
		s.Faults = []fault{{Kind: fleetsim.StuckTransfers, At: 2 * time.Minute, OneRank: true}}
	}},
	{"a stall begins after an idle scrape", failing, func(s *scenario) {
		s.Load = []fleetsim.Phase{{For: 30 * time.Second}, {For: time.Minute, Rate: 3}, {For: 30 * time.Second}, {For: 2 * time.Minute, Rate: 3}}
		s.Faults = []fault{{Kind: fleetsim.StuckTransfers, At: 115 * time.Second}}
	}},
	{"the only pod is replaced by one that never starts", failing, func(s *scenario) {
		s.Faults = []fault{{Kind: fleetsim.Replacement, At: 150 * time.Second}}
	}},
	{"a crash has idle hours around it", failing, func(s *scenario) {
		s.Scraping.Interval = 15 * time.Second
		s.Load = []fleetsim.Phase{{For: time.Hour}, {For: 5 * time.Minute, Rate: 3}, {For: time.Hour}}
		s.Faults = []fault{{Kind: fleetsim.Crash, At: 61 * time.Minute, For: 3 * time.Minute}}
	}},
	{"a separate prefill engine is overloaded", failing, func(s *scenario) {
		s.Models[0].PrefillReplicas = 1
		s.Faults = []fault{{Kind: fleetsim.Slowdown, At: time.Minute, For: time.Minute, Replica: 1, Factor: 20}}
	}},
	{"clients cancel quickly and send bad schemas", healthy, func(s *scenario) {
		s.Clients.QuickCancels = 0.1
		s.Clients.BadRequests = 0.1
		s.Policy.IgnoreStopped = true
	}},
	{"the Rust front end counts responses at their headers", healthy, func(s *scenario) {
		s.Dialect = fleetsim.RustVLLM
		s.Tracing = fleetsim.NoSpans
	}},
	{"TensorRT-LLM is idle", healthy, func(s *scenario) { s.Dialect = fleetsim.TensorRT }},
	{"one prefill takes 50 s", healthy, func(s *scenario) {
		s.Policy.TTFT = 80 * time.Second
		s.Engine.CacheTokens = 2_000_000
		s.Faults = []fault{{Kind: fleetsim.LongPrefill, At: 220 * time.Second, For: 50 * time.Second}}
	}},
	{"the Collector restarts between two pieces of a scrape", healthy, func(s *scenario) {
		for at := time.Minute; at < 200*time.Second; at += 20 * time.Second { // Each scrape is cut at another place.
			s.Faults = append(s.Faults, fault{Kind: fleetsim.CollectorRestartInScrape, At: at, For: 5 * time.Second})
		}
	}},
}

func TestIncidents(t *testing.T) {
	for _, incident := range incidents {
		t.Run(incident.name, func(t *testing.T) {
			s := fleetsim.Default()
			incident.change(&s)
			j := play(t, s)
			r := j.result()
			require.Equal(t, incident.class, r.class, r.report)
			require.True(t, r.class != healthy || r.doubt == noDoubt, r.doubt)
			assert.Empty(t, r.broken, r.report)
		})
	}
}

// Its overdue requests alone make the verdict right, so no invariant would miss the stall.
func TestAStallAfterAnIdleScrapeIsNamed(t *testing.T) {
	s := fleetsim.Default()
	s.Load = []fleetsim.Phase{{For: 30 * time.Second}, {For: time.Minute, Rate: 3}, {For: 30 * time.Second}, {For: 2 * time.Minute, Rate: 3}}
	s.Faults = []fault{{Kind: fleetsim.StuckTransfers, At: 115 * time.Second}}
	status, found := play(t, s).said.find(statusView, allModels)
	require.True(t, found)
	assert.Contains(t, status.Reason, "1 engine is stalled")
}
