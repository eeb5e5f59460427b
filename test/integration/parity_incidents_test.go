package integration

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// bounds are on offered attainment, by slo_bound. One that is withheld is left out.
type bounds map[string]float64

func boundsOf(lower, upper *float64) bounds {
	b := bounds{}
	for name, value := range map[string]*float64{"lower": lower, "upper": upper} {
		if value != nil {
			b[name] = *value
		}
	}
	return b
}

func (h history) bounds(series string) bounds {
	b := bounds{}
	for _, sample := range h.query(series, h.end()) {
		b[sample.Metric.Get("slo_bound")] = sample.F
	}
	return b
}

// Each run lies within one window of five minutes, so that all readers speak of the same requests.
func TestEveryReaderAgreesOnAnOutageAndOnADoubt(t *testing.T) {
	// estimateTolerance allows for the requests that were turned away, which each reader estimates from the scrapes that it has.
	const estimateTolerance = 0.02
	s := fleetsim.Default()
	s.Load = []fleetsim.Phase{{For: 50 * time.Second}, {For: 200 * time.Second, Rate: 3}, {For: 50 * time.Second}}
	s.Errors.Rejected = 0.05
	doubted := withAStaleScrape(fleetsim.Simulate(s))
	s.Faults = []fleetsim.Fault{{Kind: fleetsim.Crash, At: 2 * time.Minute, For: time.Minute}}

	for name, c := range map[string]struct {
		run  *fleetsim.Run
		want func(*testing.T, bounds)
	}{
		"an outage": {fleetsim.Simulate(s), func(t *testing.T, b bounds) { assert.Greater(t, b["upper"]-b["lower"], 0.25) }},
		"a doubt":   {doubted, func(t *testing.T, b bounds) { assert.NotContains(t, b, "lower") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var status bounds
			h := evaluate(t, rulesFor(t, s), deploy(t, strings.Replace(settingsOf(s), "{", "{status: {}, windows: [5m], ", 1), func(d *deployment) {
				central.play(d, c.run)
				status = statusBounds(d.t, d.hosts[central.collectorOf(0)].Status)
			}))
			gauges := h.bounds("slo_offered_attainment_ratio")
			require.InDelta(t, 0.95, gauges["upper"], 0.03)
			c.want(t, gauges)
			for reader, got := range map[string]bounds{
				"the status page":       status,
				"eval":                  evalBounds(t, c.run),
				"the rule for a policy": h.bounds("slo:offered_attainment:ratio_rate5m"),
				"the rule for a group":  h.bounds("slo:group_offered_attainment:ratio_rate5m"),
			} {
				assert.InDeltaMapValues(t, gauges, got, estimateTolerance, "the gauges have %v, and %s %v", gauges, reader, got)
			}
		})
	}
}

// withAStaleScrape has one scrape answered with an older page, as when two servers share an address.
func withAStaleScrape(run *fleetsim.Run) *fleetsim.Run {
	scrapeAfter := func(at time.Duration) *fleetsim.Event {
		return &run.Events[slices.IndexFunc(run.Events, func(e fleetsim.Event) bool { return e.Scrape != nil && e.At > at })]
	}
	old, replaced := scrapeAfter(2*time.Minute), scrapeAfter(150*time.Second)
	delivery, scrape := *old.Scrape, *old.Scrape.Scrape
	scrape.At = replaced.Scrape.At
	delivery.Scrape = &scrape
	replaced.Scrape = &delivery
	return run
}

func statusBounds(t *testing.T, page http.Handler) bounds {
	response := httptest.NewRecorder()
	page.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/api/v1/status", nil))
	var report struct {
		Policies []struct {
			Attainment struct{ Lower, Upper *float64 }
		}
	}
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &report))
	return boundsOf(report.Policies[0].Attainment.Lower, report.Policies[0].Attainment.Upper)
}

func evalBounds(t *testing.T, run *fleetsim.Run) bounds {
	folder := t.TempDir()
	require.NoError(t, run.WriteFiles(folder, historyStart))
	config := fixture.Write(t, "collector.yaml", "processors: {slo: "+settingsOf(run.Scenario)+"}")
	var e struct {
		Details struct {
			Engine struct {
				Lower *float64 `json:"offered_attainment_lower"`
				Upper *float64 `json:"offered_attainment_upper"`
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(collectortest.Sloctl(t, "eval", "--json", "--config", config, folder)), &e))
	return boundsOf(e.Details.Engine.Lower, e.Details.Engine.Upper)
}
