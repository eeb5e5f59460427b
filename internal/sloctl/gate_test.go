package sloctl

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for i, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), []byte(content), 0o600))
	}
	return folder
}

// recorded returns a run's spans, and its scrapes from before and after.
func recorded(t *testing.T, run string) (spans, before, after string) {
	return fixture.Read(t, "captures", run, "spans.jsonl.gz"), fixture.Read(t, "captures", run, "metrics-before.prom.gz"), fixture.Read(t, "captures", run, "metrics-after.prom.gz")
}

func steadyWithoutItsSlowSpans(t *testing.T) (text string) {
	for _, batch := range fixture.Batches(t, "steady") {
		batch.ResourceSpans().At(0).ScopeSpans().At(0).Spans().RemoveIf(func(span ptrace.Span) bool {
			ttft, _ := span.Attributes().Get(fixture.TTFT)
			return ttft.Double() > 0.25
		})
		line, err := (&ptrace.JSONMarshaler{}).MarshalTraces(batch)
		require.NoError(t, err)
		text += string(line) + "\n"
	}
	return text
}

func incidentAsOTLPLatestFirst(t *testing.T) (lines []string) {
	for _, scrape := range slices.Backward(fixture.Scrapes(t, fixture.Pages(t, "incident")...)) {
		line, err := (&pmetric.JSONMarshaler{}).MarshalMetrics(scrape)
		require.NoError(t, err)
		lines = append(lines, string(line))
	}
	return lines
}

func TestTheGatePassesOnlyWhatIsCertain(t *testing.T) {
	spans, before, after := recorded(t, "incident")
	steadySpans, steadyBefore, steadyAfter := recorded(t, "steady")
	steadyPages := fixture.Pages(t, "steady")
	firstBatch, _, _ := strings.Cut(steadySpans, "\n")
	cutShort, _, _ := strings.Cut(after, "vllm:e2e_request_latency_seconds_count")
	incident := folderOf(t, spans, before, after)
	incidentScrapes, steadyScrapes := folderOf(t, before, after), folderOf(t, steadyBefore, steadyAfter)
	incidentApart, steadyApart := folderOf(t, spans)+" "+incidentScrapes, folderOf(t, steadySpans)+" "+steadyScrapes
	noGauges := func(page string) string {
		return regexp.MustCompile(`(?m)^.*num_requests_.*\n`).ReplaceAllString(page, "")
	}
	const e2e = "attainment_target: 0.99, criteria: {server.e2e: 10s}"

	for name, c := range map[string]struct {
		policy, input string
		code          int
		says          string
	}{
		"a match that no scrape can meet":   {e2e + ", match: {telemetry.sdk.language: python}", incidentApart, exitUndecided, "up to 160 requests"},
		"a match met by the spans beside":   {e2e + ", match: {telemetry.sdk.language: python}", incident, exitUndecided, "328/488 offered"},
		"conditions, which no scrape meets": {e2e + `, conditions: ['span.name != ""']`, incident, exitUndecided, "select none of the scrapes"},
		"the same, with nothing lost":       {e2e + ", match: {telemetry.sdk.language: python}", steadyApart, exitOK, ""},
		"the same, with room for the lost":  {"attainment_target: 0.6, criteria: {server.e2e: 10s}, match: {telemetry.sdk.language: python}", incidentApart, exitOK, "Maybe lost"},

		"most spans are missing": {e2e, folderOf(t, firstBatch, steadyBefore, steadyAfter), exitUndecided, "the spans miss much of the run"},
		"the slow spans are missing": {
			"attainment_target: 0.99, criteria: {server.ttft: 250ms}", folderOf(t, steadyWithoutItsSlowSpans(t), steadyBefore, steadyAfter),
			exitUndecided, "the histograms are under the target",
		},

		"the last scrape stops between two lines": {
			e2e, folderOf(t, spans, before, cutShort), exitUndecided, "up to 160 requests",
		},
		"the gauges were filtered out":     {e2e, folderOf(t, spans, noGauges(before), noGauges(after)), exitUndecided, "running or waiting gauge"},
		"the same, with no spans":          {e2e, folderOf(t, noGauges(before), noGauges(after)), exitUndecided, "up to 160 requests"},
		"the same, and all finished":       {e2e, folderOf(t, noGauges(steadyBefore), noGauges(steadyAfter)), exitOK, ""},
		"the same, and some finished late": {e2e, folderOf(t, steadySpans, noGauges(steadyBefore), noGauges(steadyPages[len(steadyPages)-2])), exitOK, "301/301 offered"},
		"OTLP metrics, latest first":       {e2e, folderOf(t, strings.Join(incidentAsOTLPLatestFirst(t), "\n")), exitUndecided, "488 offered"},

		"a criterion's target counts the abandoned": {"criteria: {server.e2e: {max: 10s, attainment_target: 0.99}}", incidentScrapes, exitUndecided, "160 clients left"},
		"and allows for them":                       {"criteria: {server.e2e: {max: 10s, attainment_target: 0.67}}", incidentScrapes, exitOK, ""},

		"slow gaps leave a joint target open": {"attainment_target: 0.99, criteria: {server.e2e: 10s, server.itl: 10ms}", steadyScrapes, exitUndecided, "slow gaps"},
		"fast gaps do not":                    {"attainment_target: 0.99, criteria: {server.e2e: 10s, server.itl: 500ms}", steadyScrapes, exitOK, ""},
		"a target for gaps, met":              {"criteria: {server.itl: {max: 500ms, attainment_target: 0.99}}", steadyScrapes, exitOK, ""},
		"a target for gaps, missed":           {"criteria: {server.itl: {max: 10ms, attainment_target: 0.99}}", steadyScrapes, exitFailed, ""},
	} {
		config := fixture.Write(t, "collector.yaml", "processors: {slo: {policies: [{name: p, "+c.policy+"}]}}")
		got := sloctl(t, "", "eval --gate --config "+config+" "+c.input)
		assert.Equal(t, c.code, got.code, "%s: %s", name, got.stderr)
		assert.Contains(t, got.stdout+got.stderr, c.says, name)
	}
}

func TestACriterionsShareOfOfferedRequestsIsShownAsTheGateUsesIt(t *testing.T) {
	var out strings.Builder
	require.Equal(t, exitOK, Run(t.Context(), "", []string{"eval", "--slo", "server.e2e:8000", fixture.Path(t, "testdata/captures/incident")}, nil, &out, io.Discard))
	assert.Regexp(t, `server.e2e +8000 ms +67.2% to 100.0% +328 +0 +0 +100.0%\n`, out.String())
}
