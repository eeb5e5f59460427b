package integration

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTheCapacityPageInChromium(t *testing.T) {
	for _, width := range []int{1280, 390} {
		findings, requested := pageInBrowser(t, width, "capacity", "--slo", "server.ttft:500", "--target", "0.9", "--rate", "40", "testdata/captures/day-a")
		assert.Equal(t, []string{"/", "/report"}, requested)
		for _, want := range []string{
			"charts: Attainment against load, Attainment against requests in flight\n",
			"active elements: 0", "scrolls sideways: false", "background: rgb(", "for 40 req/s, by the estimate and by the lower bound", "This assumes",
		} {
			assert.Contains(t, findings, want)
		}
	}
}

func TestMarkupStaysTextOnTheCapacityPageInChromium(t *testing.T) {
	const markup = `</h2><img src=/x><script>alert(1)</script>`
	var spans strings.Builder
	for second := 1; second <= 200; second++ {
		// Two groups bring a warning, which names them too.
		fmt.Fprintf(&spans, `{"name":"s","start_unix_ns":%d000000000,"end_unix_ns":%[1]d500000000,"attributes":{"gen_ai.latency.e2e":0.5,"m":"%s%d"}}`+"\n", second, markup, second%2)
	}
	findings, requested := pageInBrowser(t, 390, "capacity", "--slo", "server.e2e:1000", "--target", "0.9", "--by", "m", fixture.Write(t, "spans.jsonl", spans.String()))
	assert.Equal(t, []string{"/", "/report"}, requested)
	for _, want := range []string{"active elements: 0", "scrolls sideways: false", "Policy cli: m=" + markup, "policy cli, m=" + markup} {
		assert.Contains(t, findings, want)
	}
}

func TestTheAutoscalingExampleReadsTheLoadOfItsModel(t *testing.T) {
	query := regexp.MustCompile(`query: (.*)`).FindStringSubmatch(fixture.Read(t, "../examples/autoscaling/keda.yaml"))[1]
	promtool(t, "test", "rules", fixture.Write(t, "test.yaml", fmt.Sprintf(`tests:
- interval: 15s
  input_series:
  - {series: 'slo_engine_load{gen_ai_request_model="my-model",slo_engine_state="running"}', values: 30x20}
  - {series: 'slo_engine_load{gen_ai_request_model="my-model",slo_engine_state="waiting"}', values: 9x20}
  - {series: 'slo_engine_load{gen_ai_request_model="other",slo_engine_state="running"}', values: 100x20}
  promql_expr_test:
  - {expr: %q, eval_time: 4m, exp_samples: [{labels: '{}', value: 39}]}
`, query)))
}
