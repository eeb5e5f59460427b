package sloprocessor

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

const finishedRequests = "slo.engine.requests slo.engine.result=finished"

// serve scrapes an engine that finishes two requests a second since the start, every five seconds for a minute.
func (r *rig) serve(since time.Time) {
	for range time.Minute / (5 * time.Second) {
		count := 2 * int(time.Since(since).Seconds())
		r.scrape(fixture.Scrape(r.t, page(count, count, 0)+"up 1\n", time.Now()))
		r.wait(5 * time.Second)
	}
}

func TestWhatEnginesDoDuringAStopIsCountedAndIsNoBurst(t *testing.T) {
	for stop, finished := range map[time.Duration]float64{0: 230, 10 * time.Minute: 1430, 2 * time.Hour: 220} {
		synctest.Test(t, func(t *testing.T) {
			d, yaml, began := diskWith(nil), stored+"windows: [2m]\nlateness: 0s", time.Now()
			r := startOn(t, d, yaml, &backend{})
			r.serve(began)
			r.stop()
			time.Sleep(stop)
			r = startOn(t, d, yaml, &backend{})
			defer r.stop()
			r.serve(began)
			r.send(fixture.Spans(240, fast))
			r.wait(flush)
			r.expect(figures{finishedRequests: finished})
			// Two minutes hold at most 240 of the engine's requests.
			assert.GreaterOrEqual(t, r.Sum("slo.span_coverage"), 1.0, stop)
		})
	}
}

func TestAnEngineThatIsDownStaysDownAcrossARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := diskWith(nil)
		r := startOn(t, d, stored, &backend{})
		r.serve(time.Now())
		r.stop()
		r = startOn(t, d, stored, &backend{})
		defer r.stop()
		for range 24 {
			r.scrape(fixture.Scrape(t, "# TYPE up gauge\nup 0\n", time.Now()))
			r.wait(5 * time.Second)
		}
		r.expect(figures{"slo.engines gen_ai.request.model=m slo.engine.health=down": 1, "slo.engine.outage": 120})
	})
}

func TestEnginePointsAreCountedByWhatBecameOfThem(t *testing.T) {
	run(t, "policies: [{name: p, criteria: {server.ttft: 1s}, match: {model_name: m}}]", func(r *rig) {
		running := func(model, value string, age time.Duration) pmetric.Metrics {
			return fixture.Scrape(t, fmt.Sprintf("vllm:num_requests_running{model_name=%q} %s\n", model, value), time.Now().Add(-age))
		}
		successes := func(value string) pmetric.Metrics {
			return fixture.Scrape(t, "vllm:request_success_total{model_name=\"m\"} "+value+"\n", time.Now())
		}
		r.scrape(running("m", "1", 0), running("other", "1", 0), successes("500"), successes("500"), successes("-1"))
		r.wait(flush)
		marker := successes("0")
		for metric := range walk.Metrics(marker) {
			walk.Numbers(metric).At(0).SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
		}
		r.scrape(running("m", "1", 2*flush), successes("499"), marker)
		r.wait(time.Minute) // That scrape lacks the gauge, and waits for it.
		assert.Equal(t, map[string]int64{
			"used": 2, "unmatched": 1, "repeated": 1, "invalid": 1, "out_of_order": 1, "stale_page": 1, "no_value": 1, "over_limit": 0,
		}, r.own("engine_points"))
	})
}
