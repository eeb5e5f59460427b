package sloprocessor

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const realMisses = misses + " gen_ai.request.model=real"

func TestABusyGroupTakesThePlaceOfAnIdleOneInAFloodOfNames(t *testing.T) {
	for _, temporality := range []string{"cumulative", "delta"} {
		run(t, chat+"cardinality_limit: 3\nlateness: 0s\ntemporality: "+temporality, func(r *rig) {
			for round := range 20 {
				r.sendNames(fmt.Sprint("junk", round, "-"), 1000)
				r.send(fixture.Spans(50, ofModel(fmt.Sprint("burst", round), slow)), fixture.Spans(2, ofModel("real", slow)))
				r.wait(flush)
			}
			assert.Equal(t, 20*1052.0, r.Sum(misses))
			assert.Equal(t, 2*11.0, r.Sum(realMisses), "it has a place from the ninth flush on")
			assert.Len(t, r.Find(misses), 5, "the first three, overflow and the real one")
			assert.Len(t, r.Live(misses), 4)
			r.expect(figures{"slo.throughput.requests slo.window=1h": 20 * 1052.0 / 300})
			r.saidOnce("more groups than cardinality_limit")
		})
	}
}

func TestAGroupKeepsItsPlaceUntilItsCountsAreDelivered(t *testing.T) {
	run(t, chat+"cardinality_limit: 1\ntemporality: delta", func(r *rig) {
		r.down.Store(true)
		r.sendNames("junk", 1)
		for round := range 20 {
			r.down.Store(round < 15)
			r.send(fixture.Spans(1, ofModel("real", slow)))
			r.wait(flush)
		}
		assert.Equal(t, 21.0, r.Sum(misses))
		assert.Equal(t, 3.0, r.Sum(realMisses))
	})
}

func TestRestoredGroupsOfRequestsAndEnginesMakeRoomToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, out := diskWith(nil), &backend{}
		for _, model := range []string{"junk", "real"} {
			r := startOn(t, d, stored+"cardinality_limit: 1", out)
			for i := range 50 {
				r.send(fixture.Spans(1, ofModel(model, slow)))
				text := strings.ReplaceAll("vllm:request_success_total{model_name=M,finished_reason=\"stop\"} %d\nvllm:num_requests_running{model_name=M} 0\n", "M", `"`+model+`"`)
				r.scrape(fixture.Scrape(t, fmt.Sprintf(text, i), time.Now()))
				r.wait(flush)
			}
			r.stop()
		}
		assert.Equal(t, 100.0, out.Sum(misses))
		assert.Equal(t, 98.0, out.Sum("slo.engine.requests"))
		for _, metric := range []string{"slo.requests", "slo.engine.requests", "slo.engine.outage"} {
			assert.NotEmpty(t, out.Live(metric+" gen_ai.request.model=real"), metric)
			assert.Empty(t, out.Live(metric+" gen_ai.request.model=junk"), metric)
		}
	})
}

func TestLikelyMistakesAreWarnedOfAtStart(t *testing.T) {
	run(t, "policies: [{name: p, criteria: {server.ttft: 500m}}]\ndimensions: [job]", func(r *rig) {
		r.saidOnce("write 500ms")
		r.saidOnce("label job")
	})
}
