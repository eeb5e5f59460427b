package engines

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

var gatewayResults = map[string]results{"dynamo": {10, 3, 2, 5}, "envoy-ai-gateway": {10, 8}, "agentgateway": {10, 3, 0, 5}, "llm-d": {10, 3, 0, 5}}

// scaled is a page after its traffic has come that many times.
func scaled(page string, times int) string {
	return regexp.MustCompile(`(?m) [\d.]+$`).ReplaceAllStringFunc(page, func(value string) string {
		count, _ := strconv.ParseFloat(value[1:], 64)
		return " " + strconv.Itoa(int(count)*times)
	})
}

func gatewayPage(tb testing.TB, name string, times int) string {
	return scaled(fixture.Read(tb, "made-up/gateways", name, "page.prom"), times)
}

func TestAGatewayCountsEachRequestOnce(t *testing.T) {
	for name, want := range gatewayResults {
		page := func(times int) string { return gatewayPage(t, name, times) }
		otherModel := strings.NewReplacer(`"toy"`, `"other"`, "default/chat", "default/other").Replace(page(7))
		var split []pmetric.Metrics
		for _, scrape := range fixture.Scrapes(t, page(4), page(5)) {
			split = append(split, fixture.Split(scrape)...)
		}
		deltas := fixture.Scrapes(t, page(1))
		for metric := range walk.Metrics(deltas[0]) {
			if metric.Type() == pmetric.MetricTypeSum {
				metric.Sum().SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
			} else {
				metric.Histogram().SetAggregationTemporality(pmetric.AggregationTemporalityDelta)
			}
		}
		for story, batches := range map[string][]pmetric.Metrics{
			"history is a baseline": fixture.Scrapes(t, page(4), page(5)),
			"a restart":             fixture.Scrapes(t, page(40), page(40), page(1), page(1)),
			"a model's first use":   fixture.Scrapes(t, otherModel, otherModel, page(1)),
			"a page in pieces":      split,
			"deltas":                deltas,
		} {
			c := newCounter(t, "client.ttft: 500ms").read(batches...)
			assert.Equal(t, want, c.results(), "%s: %s", name, story)
			assert.InDelta(t, 8, c.observed(0)[0], 0, "%s: %s", name, story)
			assert.Empty(t, c.Loads(time.Now(), 10))
		}
	}
}

func TestAGatewaysFirstErrorsCount(t *testing.T) {
	errors := regexp.MustCompile(`(?m)^\w+\{.*(status="(error|5..)"|_OTHER|error_code).*\n`)
	for name, want := range gatewayResults {
		page := gatewayPage(t, name, 1)
		before := scaled(errors.ReplaceAllString(page, ""), 0)
		assert.Equal(t, want, newCounter(t, "client.ttft: 500ms").each(fixture.Scrapes(t, before, before, page)...).results(), name)
	}
}

func TestAGatewayAndItsEnginesAreNeverAdded(t *testing.T) {
	for name, ofGateway := range gatewayResults {
		for criteria, want := range map[string]results{"client.ttft: 500ms": ofGateway, "server.ttft: 1s": {13}, "client.ttft: 500ms, server.ttft: 1s": {13}} {
			c := newCounter(t, criteria).read(fixture.Scrapes(t, gatewayPage(t, name, 0)+vllm(0, 0, 0, 0), gatewayPage(t, name, 1)+vllm(13, 13, 0, 0))...)
			assert.Equal(t, want, c.results(), "%s: %s", name, criteria)
			for i, criterion := range c.sum.Columns.Policy.Criteria {
				assert.InDelta(t, map[bool]float64{true: 8, false: 13}[criterion.Key.IsClient()], c.observed(i)[0], 0, "%s: %s", name, criteria)
			}
			assert.Equal(t, strings.Contains(criteria, ","), len(c.sum.Doubts()) > 0, "%s: %s", name, criteria)
		}
	}
}

func TestAGatewayThatLosesNothingCastsNoDoubt(t *testing.T) {
	pages := series(3, func(i int) string {
		return "dynamo_frontend_requests_total{status=\"success\"} " + strconv.Itoa(i) + "\n"
	})
	assert.Empty(t, newFleet(t, "client.ttft: 1s, server.ttft: 1s").run(pages).sum.Doubts())
}

func TestTwoKindsOfGatewayAreDoubted(t *testing.T) {
	both := gatewayPage(t, "dynamo", 1) + gatewayPage(t, "llm-d", 1)
	assert.Equal(t, []tally.Doubt{tally.TwoGateways}, newCounter(t, "client.ttft: 1s").read(fixture.Scrapes(t, scaled(both, 0), both)...).sum.Doubts())
}

func TestTheConventionsHistogramsCountOnlyFromTheGateway(t *testing.T) {
	for scope, want := range map[string]results{"envoyproxy/ai-gateway": {6}, "opentelemetry.instrumentation.openai.v1": {}, "openlit.otel.metrics": {}, "": {}} {
		c := newCounter(t, "client.e2e: 1s")
		// The series began after the tracker did, so its first point counts.
		batch := fixture.Scrape(t, buckets("duration", "1", 4, 6), time.Now().Add(2*time.Second))
		walk.Points(batch, func(p walk.Point) { p.SetStartTimestamp(p.Timestamp() - pcommon.Timestamp(time.Second)) })
		metrics := batch.ResourceMetrics().At(0).ScopeMetrics().At(0)
		metrics.Scope().SetName(scope)
		metrics.Metrics().At(0).SetName("gen_ai.server.request.duration")
		assert.Equal(t, want, c.read(batch).results(), scope)
	}
}

func TestARoutersCopyOfTheLoadIsLeftOut(t *testing.T) {
	const page = "vllm:num_requests_running{server=\"http://a\"} 4\nvllm:num_requests_running{model_name=\"m\",server=\"a\"} 3\n"
	loads := newCounter(t, "server.ttft: 1s").read(fixture.Scrapes(t, page)...).Loads(time.Now(), 0)
	if assert.Len(t, loads, 1) {
		assert.InDelta(t, 3, *loads[0].Running, 0)
	}
}

func TestNamesWithNoPrefixAreReadByWhoseTheyAre(t *testing.T) {
	const sign = "num_request_max 8\n"
	for name, c := range map[string]struct {
		labels, beside string
		itl, tpot      float64
	}{
		"NIM":             {`model_name="m"`, sign, 6, 0},
		"TensorRT-LLM":    {`model_name="m",engine_type="x"`, "", 0, 6},
		"another program": {`model_name="m"`, "", 0, 0},
		"one beside NIM":  {`app="m"`, sign, 0, 0},
	} {
		page := strings.NewReplacer("{", "{"+c.labels+",", "_count", "_count{"+c.labels+"}").Replace(buckets("time_per_output_token_seconds", "1", 6, 6))
		// The second scrape has its sign in another batch.
		got := newCounter(t, "server.itl: 1s, server.tpot: 1s").read(fixture.Scrapes(t, scaled(page, 0)+c.beside, page)...)
		assert.Equal(t, []float64{c.itl, c.tpot}, []float64{got.observed(0)[0], got.observed(1)[0]}, name)
	}
}

// The counter fails on anything that is not a count. Whatever the labels are, no more requests end than the pages hold.
func FuzzGatewayPages(f *testing.F) {
	var pages []string
	for _, name := range []string{"dynamo", "envoy-ai-gateway", "agentgateway", "llm-d"} {
		f.Add(uint8(len(pages)), "error_type", "cancelled", []byte{0, 3, 1, 9})
		pages = append(pages, gatewayPage(f, name, 1))
	}
	pages = append(pages, fixture.Read(f, "faults/unprefixed/nim/page.txt"), fixture.Read(f, "faults/unprefixed/trtllm/page.txt"))
	f.Fuzz(func(t *testing.T, kind uint8, key, value string, steps []byte) {
		var series []string
		var most float64
		for _, times := range steps[:min(len(steps), 6)] {
			series, most = append(series, scaled(pages[int(kind)%len(pages)], int(times))), most+20*float64(times)
		}
		for _, criteria := range []string{"client.ttft: 1s", "server.ttft: 1s"} {
			scrapes := fixture.Scrapes(t, series...)
			for _, scrape := range scrapes {
				for metric := range walk.Metrics(scrape) {
					for _, p := range walk.Numbers(metric).All() {
						p.Attributes().PutStr(key, value)
					}
				}
			}
			// A label that only the counters have parts them from the histograms, and then each may count.
			assert.LessOrEqual(t, newCounter(t, criteria).each(scrapes...).sum.Offered(), 2*most)
		}
	})
}

// A gateway's series come back one by one, so a restart may show only after some of its requests have been counted.
func TestARestartThatShowsLateCountsNothingTwice(t *testing.T) {
	const served, failed = "dynamo_frontend_requests_total{status=\"success\"} ", "dynamo_frontend_requests_total{status=\"error\"} "
	pages := []string{served + "90\n", served + "90\n", failed + "7\n", failed + "8\n" + served + "2\n", failed + "8\n" + served + "3\n"}
	assert.Equal(t, results{3, 8}, newCounter(t, "client.ttft: 1s").each(fixture.Scrapes(t, pages...)...).results())
}
