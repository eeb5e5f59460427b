package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTheComparisonInChromium(t *testing.T) {
	for _, width := range []int{1280, 390} {
		findings, requested := pageInBrowser(t, width, "compare", "--slo", "server.ttft:500", "--slo", "server.tpot:25",
			"testdata/captures/build-old", "testdata/captures/build-slower")
		assert.Equal(t, []string{"/", "/report"}, requested)
		for _, want := range []string{
			"charts: server.tpot, server.ttft\n", "active elements: 0", "scrolls sideways: false", "background: rgb(",
			"Do not ship", "server.tpot median went from 18 ms to 22 ms", "old new limit 25 ms",
		} {
			assert.Contains(t, findings, want)
		}
	}
}

func TestAComparisonsAnswerIsOnAPhonesFirstScreen(t *testing.T) {
	for answer, args := range map[string]string{
		"Do not ship: tokens come 22% slower.":                      "--slo server.tpot:50 @build-old @build-slower",
		"Do not ship: 25.8% of requests were abandoned or rejected": "--slo server.ttft:500 --slo server.tpot:50 --target 0.99 @gpu-day @gpu-incident",

		"It is undecided whether the new run is worse. Neither run can be measured (no requests: this policy counts a client's": "--slo ttft:500 @build-old @build-slower",
		"It is undecided whether the new run is worse for both models. It is undecided for sim-model-a.":                        "--slo server.ttft:500 --by gen_ai.request.model @mixed @gpu-day",
	} {
		findings := onAPhone(t, answer, "compare", strings.Fields(strings.ReplaceAll(args, "@", "testdata/captures/"))...)
		assert.Regexp(t, `Warnings about the input\n+(\w+ run: .*\n*)+(the load differs.*)?\s*$`, findings)
	}
}

func TestMarkupInAComparisonStaysTextInChromium(t *testing.T) {
	const markup, name = `</h2><img src=/x><script>alert(1)</script>`, `<img src=x>.jsonl`
	run := fixture.Write(t, name, fmt.Sprintf(`{"name":"s","end_unix_ns":1,"attributes":{"gen_ai.latency.e2e":9,"m":%q}}`, markup))
	findings, requested := pageInBrowser(t, 390, "compare", "--slo", "server.e2e:1", "--by", "m", run, run)
	assert.Equal(t, []string{"/", "/report"}, requested)
	for _, want := range []string{"active elements: 0", "scrolls sideways: false", "m=" + markup, name, "undecided"} {
		assert.Contains(t, findings, want)
	}
}
