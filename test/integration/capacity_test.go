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

func TestACapacitysAnswerIsOnAPhonesFirstScreen(t *testing.T) {
	for run, answer := range map[string]string{
		"gpu-day": "One engine can serve about 16.5 requests a second, with 99% of them within the limits. " +
			"Plan by the lower bound, 14.8 a second: it takes 7 replicas to serve 100 a second.",
		"gpu-incident": "One engine may serve about 5.31 requests a second, with 99% of them within the limits, but that is too unsure to plan by.",
	} {
		onAPhone(t, answer, "capacity", "--slo", "server.ttft:500", "--slo", "server.tpot:50", "--target", "0.99", "--rate", "100", "testdata/captures/"+run)
	}
}

func TestTheCapacityPageUsesOneClock(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	findings := onAPhone(t, "One engine can serve at least 10 ", "capacity", "--slo", "server.ttft:500", "--slo", "server.tpot:50", "--target", "0.99",
		"testdata/captures/gpu-noisy-neighbour")
	for _, want := range []string{"26 Dec 2026 02:37:12 to 02:39:27 JST", "from 26 Dec 2026 02:37:53 to 02:38:53 JST", "slower from 26 Dec 2026 02:37:49 to 02:38:40 JST"} {
		assert.Contains(t, findings, want)
	}
	assert.NotContains(t, findings, "UTC")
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
	for _, want := range []string{"active elements: 0", "scrolls sideways: false", "The worst is m=" + markup, markup + "0: only this group's requests count as load"} {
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
