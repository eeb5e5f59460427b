package integration

import (
	"fmt"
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
			"worse", "server.tpot median went from 18 ms to 22 ms", "old new limit 25 ms",
		} {
			assert.Contains(t, findings, want)
		}
	}
}

func TestMarkupInAComparisonStaysTextInChromium(t *testing.T) {
	const markup, name = `</h2><img src=/x><script>alert(1)</script>`, `<img src=x>.jsonl`
	run := fixture.Write(t, name, fmt.Sprintf(`{"name":"s","end_unix_ns":1,"attributes":{"gen_ai.latency.e2e":9,"m":%q}}`, markup))
	findings, requested := pageInBrowser(t, 390, "compare", "--slo", "server.e2e:1", "--by", "m", run, run)
	assert.Equal(t, []string{"/", "/report"}, requested)
	for _, want := range []string{"active elements: 0", "scrolls sideways: false", "m=" + markup, name, "unknown"} {
		assert.Contains(t, findings, want)
	}
}
