package sloprocessor

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// outcomes are met, missed, unknown and stopped.
type outcomes [4]float64

func offeredIn(query string, rigs ...*rig) (sums outcomes) {
	for _, r := range rigs {
		for i, outcome := range []string{"met", "missed", "unknown", "stopped"} {
			sums[i] += r.Sum(query + " slo.outcome=" + outcome)
		}
	}
	return sums
}

// playTo sends a recording's spans to one processor and its scrapes to another. A nil one gets nothing.
func playTo(arrivals []arrival, spans, scrapes *rig) {
	for _, a := range arrivals {
		time.Sleep(time.Until(a.at))
		if to := map[bool]*rig{true: spans, false: scrapes}[a.isSpans]; to != nil {
			a.deliver(to)
		}
	}
	time.Sleep(time.Minute)
	synctest.Wait()
}

func started(t *testing.T, yaml string) *rig {
	r := newRig(t, yaml)
	require.NoError(t, r.start())
	return r
}

func TestOfferedRequestsGiveTheClientsFigureInEveryLayout(t *testing.T) {
	for run, c := range map[string]struct{ ttft, sent float64 }{"new-surge": {1, 728}, "gpu-incident": {0.5, 1393}} {
		policy := fmt.Sprintf("policies: [{name: p, attainment_target: 0.99, criteria: {server.ttft: %vs, server.tpot: 50ms}}]\n", c.ttft)
		truth := fixture.ClientsMet(t, run, c.ttft, 0.05)
		for _, layout := range []string{"one", "one, delta", "two", "no tracing"} {
			t.Run(run+"/"+layout, func(t *testing.T) {
				arrivals := arrivalsOf(t, "captures/"+run)
				synctest.Test(t, func(t *testing.T) {
					time.Sleep(time.Until(arrivals[0].at))
					yaml := policy
					if strings.HasSuffix(layout, "delta") {
						yaml += "temporality: delta\n"
					}
					rigs := []*rig{started(t, yaml)}
					spans, scrapes := rigs[0], rigs[0]
					switch layout {
					case "two":
						scrapes = started(t, yaml+"evidence: spans")
						rigs = append(rigs, scrapes)
					case "no tracing":
						spans = nil
					}
					playTo(arrivals, spans, scrapes)
					got := offeredIn("slo.offered.requests slo.seen_by=engine", rigs...)
					for _, r := range rigs {
						r.stop()
					}
					met, missed, unknown := got[0], got[1], got[2]
					assert.InDelta(t, c.sent, met+missed+unknown+got[3], 1e-6, "each request counts once: %v", got)
					if spans != nil {
						assert.InDelta(t, truth, met/(met+missed), 0.01, got)
					} else {
						assert.LessOrEqual(t, met/(met+missed+unknown), truth+0.01, got)
						assert.GreaterOrEqual(t, (met+unknown)/(met+missed+unknown), truth, got)
						assert.Greater(t, missed/c.sent, 0.8*(1-truth), got)
					}
					t.Logf("%v: %.4f for %.4f", got, met/(met+missed), truth)
				})
			})
		}
	}
}

// scrapeFinished has the engine finish so many requests, each with a first token between 0.25 s and 0.5 s.
func (r *rig) scrapeFinished(counts ...int) {
	for _, count := range counts {
		r.scrape(fixture.Scrape(r.t, page(count, count, 0), time.Now()))
		r.wait(15 * time.Second)
	}
}

func TestEvidenceChoosesWhereFinishedRequestsComeFrom(t *testing.T) {
	for evidence, want := range map[string]outcomes{"auto": {0, 10}, "spans": {0, 10}, "histograms": {10}} {
		run(t, chat+"evidence: "+evidence, func(r *rig) {
			r.scrapeFinished(0)
			r.send(fixture.Spans(10, slow))
			r.scrapeFinished(10, 10, 10, 10)
			assert.Equal(t, want, offeredIn("slo.offered.requests", r), evidence)
		})
	}
}

func TestAFirstSpanThatComesAfterItsScrapeCountsOnce(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.scrapeFinished(0, 10)
		r.send(fixture.Spans(10, slow))
		r.scrapeFinished(10, 10, 10)
		assert.Equal(t, outcomes{0, 10}, offeredIn("slo.offered.requests", r))
	})
}

func TestHistogramsTakeOverWhenSpansStop(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.scrapeFinished(0)
		r.send(fixture.Spans(10, slow))
		r.scrapeFinished(10, 10, 10, 10, 10)
		r.wait(spansForgotten)
		r.scrapeFinished(30, 50, 50, 50)
		assert.Equal(t, outcomes{40, 10}, offeredIn("slo.offered.requests", r))
	})
}

func TestFirstSpansThatWaitForAPrefillLegCountOnce(t *testing.T) {
	run(t, chat+"prefill: {role: prefill}\njoin: {timeout: 1m}", func(r *rig) {
		r.scrapeFinished(0)
		r.send(fixture.Spans(10, slow.With(attrs{"gen_ai.request.id": "cmpl-1"})))
		r.scrapeFinished(10, 10, 10, 10)
		r.wait(2 * time.Minute)
		assert.Equal(t, outcomes{0, 10}, offeredIn("slo.offered.requests", r))
	})
}

// spansForgotten is how long a span shows that tracing is on.
const spansForgotten = 5 * time.Minute

func TestOnlyCriteriaWithATargetHaveOfferedRequests(t *testing.T) {
	const policy = "policies: [{name: p, criteria: {server.ttft: {max: 500ms, attainment_target: 0.9}, server.e2e: 500ms}}]"
	run(t, policy, func(r *rig) {
		r.send(fixture.Spans(3, fast), fixture.Spans(1, slow), fixture.Spans(2, fast.With(attrs{fixture.TTFT: nil})))
		r.settle()
		assert.Equal(t, outcomes{3, 1, 2}, offeredIn("slo.offered.criterion.requests slo.criterion.key=server.ttft", r))
		r.expectNone("slo.offered.criterion.requests slo.criterion.key=server.e2e", "slo.offered.requests slo.seen_by=client")
	})
}

func TestATargetOnGapsDividesTheRequestsAsTheGapsAre(t *testing.T) {
	gaps := func(finished, quick, all int) string {
		return page(finished, finished, 0) + fmt.Sprintf(`# TYPE vllm:inter_token_latency_seconds histogram
vllm:inter_token_latency_seconds_bucket{model_name="m",le="0.05"} %d
vllm:inter_token_latency_seconds_count{model_name="m"} %d
`, quick, all)
	}
	run(t, "policies: [{name: p, criteria: {server.itl: {max: 50ms, attainment_target: 0.9}}}]", func(r *rig) {
		r.scrape(fixture.Scrapes(t, gaps(0, 0, 0), gaps(20, 1500, 2000))...)
		r.wait(time.Minute)
		assert.Equal(t, outcomes{15, 5}, offeredIn("slo.offered.criterion.requests", r))
		assert.Equal(t, outcomes{0, 0, 20}, offeredIn("slo.offered.requests", r), "nothing says which requests the slow gaps were in")
	})
}

func TestAClientAndAGatewayAreCountedApart(t *testing.T) {
	run(t, "policies: [{name: p, criteria: {client.ttft: 500ms}}]", func(r *rig) {
		last := fixture.Read(t, "made-up/gateways/agentgateway/page.prom")
		first := fixture.Scrape(t, last, time.Now())
		for _, metric := range first.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().All() {
			zero(metric)
		}
		r.scrape(first, fixture.Scrape(t, last, time.Now().Add(5*time.Second)))
		r.send(fixture.IncidentClients(t))
		r.wait(time.Minute)
		assert.Equal(t, 488.0, r.Sum("slo.offered.requests slo.seen_by=client"))
		got := offeredIn("slo.offered.requests slo.seen_by=gateway", r)
		assert.Equal(t, 18.0, got[0]+got[1]+got[2])
		assert.Equal(t, 8.0, got[0])
		assert.GreaterOrEqual(t, got[1], 8.0)
	})
}

func zero(metric pmetric.Metric) {
	switch metric.Type() {
	case pmetric.MetricTypeSum:
		for _, point := range metric.Sum().DataPoints().All() {
			point.SetDoubleValue(0)
		}
	case pmetric.MetricTypeHistogram:
		for _, point := range metric.Histogram().DataPoints().All() {
			point.SetCount(0)
			point.BucketCounts().FromRaw(make([]uint64, point.BucketCounts().Len()))
		}
	default:
	}
}

func TestOfferedRequestsGoOnAcrossARestart(t *testing.T) {
	for _, temporality := range []string{"cumulative", "delta"} {
		synctest.Test(t, func(t *testing.T) {
			d, out, yaml := diskWith(nil), &backend{}, stored+"temporality: "+temporality
			for range 3 {
				r := startOn(t, d, yaml, out)
				r.send(fixture.Spans(4, fast))
				r.settle()
				r.send(fixture.Spans(1, slow))
				r.stop()
				time.Sleep(time.Second)
			}
			assert.Equal(t, outcomes{12, 3}, offeredIn("slo.offered.requests", &rig{backend: out}), temporality)
		})
	}
}

func TestTheStateIsAGauge(t *testing.T) {
	run(t, chat, func(r *rig) {
		r.settle()
		r.expect(figures{"slo.state slo.policy.name=chat": 1})
		r.send(fixture.From(attrs{"gen_ai.request.model": "good"}, fixture.Spans(10, fast)), fixture.From(attrs{"gen_ai.request.model": "bad"}, fixture.Spans(10, slow)))
		r.send(fixture.From(attrs{"gen_ai.request.model": "unsure"}, fixture.Spans(10, fast, partial)))
		r.settle()
		r.expect(figures{"slo.state gen_ai.request.model=good": 0, "slo.state gen_ai.request.model=unsure": 2, "slo.state gen_ai.request.model=bad": 3})
		r.expectNone("slo.state gen_ai.request.model=")
	})
	run(t, chat+"windows: []", func(r *rig) {
		r.send(fixture.Spans(1, fast))
		r.settle()
		r.expect(figures{"slo.offered.requests": 1})
		r.expectNone("slo.state")
	})
}

func TestAStaleMarkerHasNoValueAndCanBeSwitchedOff(t *testing.T) {
	for _, on := range []bool{true, false} {
		run(t, chat+fmt.Sprint("windows: [5m]\nstale_markers: ", on), func(r *rig) {
			r.send(fixture.Spans(1, fast))
			r.wait(2 * time.Hour)
			for _, query := range []string{"slo.attainment slo.bound=lower", "slo.offered.requests slo.outcome=met"} {
				series := r.Find(query)
				require.Len(t, series, 1)
				last := series[0].Points[len(series[0].Points)-1]
				assert.Equal(t, on, last.Flags().NoRecordedValue(), query)
				assert.Equal(t, on, last.ValueType() == pmetric.NumberDataPointValueTypeEmpty, query)
			}
		})
	}
}
