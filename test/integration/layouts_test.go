package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// layout is how a fleet's pods are given to Collectors. A pod's spans and scrapes go to the same one.
type layout string

const (
	central layout = "one Collector"
	divided layout = "two Collectors"
	// sidecars has one beside each engine, which comes and goes with its pod.
	sidecars layout = "sidecars"
)

var layouts = []layout{central, divided, sidecars}

// collectorOf takes the pods in the order in which they appear.
func (l layout) collectorOf(pod int) string {
	switch l {
	case divided:
		return fmt.Sprint("shard-", pod%2)
	case sidecars:
		return fmt.Sprint("sidecar-", pod)
	default:
		return "central"
	}
}

// settingsOf leaves at its default all that a scenario does not need.
func settingsOf(s fleetsim.Scenario) string {
	var criteria []string
	for key, limit := range s.Policy.Limits() {
		criteria = append(criteria, fmt.Sprintf("%s: %v", key, limit))
	}
	settings := fmt.Sprintf("policies: [{name: promise, attainment_target: %v, criteria: {%s}}], ignore_stopped: %v",
		s.Policy.Target, strings.Join(criteria, ", "), s.Policy.IgnoreStopped)
	if s.Has(fleetsim.CollectorRestart, fleetsim.CollectorRestartInScrape) {
		settings += ", storage: memory"
	}
	if s.SplitsPrefill() {
		settings += fmt.Sprintf(", prefill: {%s: %s}", fleetsim.RoleKey, fleetsim.Prefill)
	}
	return "{" + settings + "}"
}

// rulesFor returns a file with the rules that sloctl writes for a scenario's Collectors.
func rulesFor(t *testing.T, s fleetsim.Scenario) string {
	pipelines := "metrics: {processors: [slo]}"
	if s.Tracing != fleetsim.NoSpans {
		pipelines += ", traces: {processors: [slo]}"
	}
	return rulesFile(t, fixture.Write(t, "collector.yaml", fmt.Sprintf("{processors: {slo: %s}, service: {pipelines: {%s}}}", settingsOf(s), pipelines)))
}

// scrape plays a run to the layout's Collectors, and returns what Prometheus read from them.
func (l layout) scrape(t *testing.T, run *fleetsim.Run) []scrapeRound {
	return deploy(t, settingsOf(run.Scenario), func(d *deployment) { l.play(d, run) })
}

func (l layout) play(d *deployment, run *fleetsim.Run) {
	var pods, stopped []string
	collectorOf := func(pod fleetsim.Pod) string {
		if !slices.Contains(pods, pod.Name) {
			pods = append(pods, pod.Name)
		}
		return l.collectorOf(slices.Index(pods, pod.Name))
	}
	d.collector(l.collectorOf(0))
	for _, e := range run.Events {
		d.runUntil(e.At)
		switch {
		case e.Spans != nil:
			require.NoError(d.t, d.collector(collectorOf(e.Spans.Pod)).traces.ConsumeTraces(d.t.Context(), e.Spans.Traces(d.start)))
		case e.Scrape != nil && e.Scrape.Removed && l == sidecars:
			d.remove(collectorOf(e.Scrape.Pod))
		case e.Scrape != nil:
			require.NoError(d.t, d.collector(collectorOf(e.Scrape.Pod)).metrics.ConsumeMetrics(d.t.Context(), e.Scrape.Metrics(d.start)))
		case e.Collector == fleetsim.CollectorStops:
			stopped = slices.Collect(maps.Keys(d.running))
			for _, name := range stopped {
				d.stop(name)
			}
		case e.Collector == fleetsim.CollectorStarts:
			for _, name := range stopped {
				d.collector(name)
			}
		}
	}
	d.runUntil(run.Scenario.Length())
}

// watch plays a run through Collectors and the rules.
func (l layout) watch(t *testing.T, run *fleetsim.Run) history {
	h := evaluate(t, rulesFor(t, run.Scenario), l.scrape(t, run))
	require.NotEmpty(t, h.query("max_over_time(slo:judged:increase1h[1d]) > 0", h.end()), "the rules must see requests, or no alert would prove nothing")
	return h
}

// inEachLayout runs a test of one scenario for each layout.
func inEachLayout(t *testing.T, s fleetsim.Scenario, test func(*testing.T, history)) {
	run := fleetsim.Simulate(s)
	for _, l := range layouts {
		t.Run(string(l), func(t *testing.T) {
			t.Parallel()
			test(t, l.watch(t, run))
		})
	}
}

// slowPages depend on how good the time before an incident was. A run is too short to have a good hour, so they prove nothing.
var slowPages = []string{"SLOFastBurn", "SLOSustainedBurn", "SLORequestsRejected"}

func (s step) pages(model string) bool {
	return slices.ContainsFunc(s.firing, func(a alert) bool {
		return a.Labels["severity"] == "page" && a.Labels[modelLabel] == model && !slices.Contains(slowPages, a.name())
	})
}

// pageSpell gives the first time since another at which a model pages, and the next at which it does not.
// Either is never, if there is none.
func (h history) pageSpell(model string, since time.Duration) (from, until time.Duration) {
	from = never
	for _, s := range h.steps {
		switch paging := s.pages(model); {
		case s.at < since:
		case paging:
			from = min(from, s.at)
		case from != never:
			return from, s.at
		}
	}
	return from, never
}

const never = 1000 * time.Hour

// requirePage checks that a model pages within pageWithin of the harm, and without a break until the end.
func (h history) requirePage(model string, harm, end time.Duration) (delay time.Duration) {
	h.t.Helper()
	from, until := h.pageSpell(model, harm)
	require.LessOrEqual(h.t, from-harm, pageWithin, "%s is harmed at %v, and pages late or never:\n%v", model, harm, h)
	require.GreaterOrEqual(h.t, until, end, "the page of %s resolves before %v:\n%v", model, end, h)
	return from - harm
}
