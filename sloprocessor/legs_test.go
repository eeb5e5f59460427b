package sloprocessor

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const (
	splitChat   = chat + "prefill: {role: prefill}\n"
	legsWarning = "Prefill and decode run on separate engines"
)

var (
	prefillLeg = attrs{fixture.TTFT: 0.3, fixture.E2E: 0.3, fixture.Prompt: 7, fixture.Output: 1}
	brokenLeg  = prefillLeg.With(attrs{"error.type": "oom"})
	// lateLeg meets the limit alone, and misses it after prefillLeg.
	lateLeg = fast.With(attrs{fixture.TTFT: 0.3})
)

// leg makes a span that starts and ends now, on the engine with that role.
func leg(role, id string, values attrs) ptrace.Traces {
	traces := fixture.From(attrs{"role": role}, fixture.Spans(1, values.With(attrs{fixture.RequestID: id})))
	fixture.First(traces).SetStartTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	return traces
}

func (r *rig) expectOutcomes(met, missed, unknown float64) {
	r.t.Helper()
	r.settle()
	r.expect(map[string]float64{"slo.requests slo.outcome=met": met, "slo.requests slo.outcome=missed": missed, "slo.requests slo.outcome=unknown": unknown})
}

func TestRecordedLegsCountOnceInEitherOrder(t *testing.T) {
	const settings = "policies: [{name: p, criteria: {server.ttft: 1s, server.tpot: 50ms}}]\n"
	for _, order := range [][2]string{{"prefill", "decode"}, {"decode", "prefill"}} {
		recorded := func() []ptrace.Traces {
			return slices.Concat(fixture.Batches(t, "prefill-decode/"+order[0]), fixture.Batches(t, "prefill-decode/"+order[1]))
		}
		run(t, settings+"prefill: {service.instance.id: prefill}", func(r *rig) {
			r.send(recorded()...)
			r.send(recorded()...)
			r.expectOutcomes(127, 265, 0)
			assert.Zero(t, r.said.FilterMessageSnippet(legsWarning).Len())
		})
		run(t, settings, func(r *rig) {
			r.send(recorded()...)
			r.saidOnce(`prefill: {service.instance.id: "prefill"}`)
		})
	}
}

func TestTheDecodeSpanCarriesTheVerdict(t *testing.T) {
	for _, start := range []func(*testing.T, string, func(*rig)){run, runWithoutMetrics} {
		start(t, splitChat, func(r *rig) {
			assert.Empty(t, r.stamp(leg("prefill", "a", prefillLeg)))
			decode := leg("decode", "a", lateLeg)
			r.wait(5 * time.Minute)
			again := fixture.Clone(decode)
			assert.Equal(t, "server.ttft", r.stamp(decode)["slo.criteria.failed"])
			assert.Equal(t, "server.ttft", r.stamp(again)["slo.criteria.failed"])
			assert.Contains(t, r.stamp(leg("decode", "b", fast))["slo.criteria.unknown"], "server.ttft=no_prefill_leg")
		})
	}
}

func TestLegsThatLackTheirPartner(t *testing.T) {
	run(t, splitChat, func(r *rig) {
		r.send(leg("decode", "no prefill engine is heard from", fast))
		r.expectOutcomes(0, 0, 1)
		r.send(leg("prefill", "a", prefillLeg), leg("decode", "a", fast), leg("prefill", "lost in decode", prefillLeg))
		r.expectOutcomes(1, 0, 1)
		r.send(leg("decode", "within the limit", fast), leg("decode", "already over it", slow))
		r.expectOutcomes(1, 1, 2)
		r.send(leg("both", "b", fast), fixture.Spans(1, fast))
		r.expectOutcomes(3, 1, 2)
		assert.Contains(t, r.stamp(leg("both", "c", fast))["slo.verdict"], "met")
		r.send(leg("decode", "lost in decode", fast)) // The id is used again, two minutes later.
		r.expectOutcomes(4, 1, 3)
	})
}

func TestAFailureInEitherLegIsOneMiss(t *testing.T) {
	run(t, splitChat, func(r *rig) {
		r.send(leg("prefill", "a", brokenLeg), leg("decode", "a", fast))
		r.send(leg("prefill", "b", prefillLeg), leg("decode", "b", brokenLeg))
		r.send(leg("prefill", "c", brokenLeg))
		longAnswer := leg("decode", "c", fast)
		r.expectOutcomes(0, 3, 0)
		r.send(longAnswer)
		r.expectOutcomes(0, 3, 0)
	})
}

func TestWaitingLegsAreBounded(t *testing.T) {
	run(t, splitChat+"join: {max_pending: 2}", func(r *rig) {
		r.send(leg("prefill", "a", prefillLeg), leg("prefill", "b", prefillLeg), leg("prefill", "c", prefillLeg))
		r.send(leg("decode", "c", fast), leg("decode", "a", fast))
		r.expectOutcomes(1, 0, 1)
		r.send(leg("prefill", "d", prefillLeg))
		tooLate := leg("decode", "d", fast)
		r.wait(31 * time.Minute)
		assert.Equal(t, "unknown", r.stamp(tooLate)["slo.verdict"])
	})
}

func TestOrdinaryRequestsAreNotTakenForLegs(t *testing.T) {
	run(t, chat, func(r *rig) {
		for _, recording := range []string{"edge", "edge-v0", "edge-embed", "untidy"} {
			r.send(fixture.Batches(t, recording)...)
		}
		r.settle()
		r.send(leg("a", "choices", prefillLeg), leg("a", "choices", fast))
		r.send(leg("a", "other prompt", prefillLeg), leg("b", "other prompt", fast.With(attrs{fixture.Prompt: 8})))
		r.send(leg("a", "embedding", prefillLeg.With(attrs{fixture.Output: 0})), leg("b", "embedding", fast))
		r.send(leg("a", "one token", prefillLeg), leg("b", "one token", prefillLeg), leg("b", "other id", fast))
		r.send(leg("a", "later", prefillLeg), leg("b", "constant", fast))
		r.wait(2 * time.Second)
		r.send(leg("b", "later", fast), leg("b", "constant", fast), leg("a", "constant", prefillLeg))
		assert.Zero(t, r.said.FilterMessageSnippet(legsWarning).Len())

		r.send(fixture.Spans(1000, fast))
		r.settle()
		r.send(leg("a", "split", prefillLeg), leg("b", "split", fast))
		r.saidOnce(legsWarning)
	})
}

func TestUnjoinedLegsPutTheStateAtRisk(t *testing.T) {
	for settings, want := range map[string]string{chat: "at_risk", splitChat: "ok"} {
		address := collectortest.Address(t)
		r := newRig(t, fmt.Sprintf("%slateness: 0s\nflush_interval: 50ms\nstatus: {endpoint: %q}", settings, address))
		require.NoError(t, r.start())
		for i := range 100 {
			r.send(leg("prefill", strconv.Itoa(i), prefillLeg), leg("decode", strconv.Itoa(i), fast))
		}
		collectortest.AwaitState(t, address, want)
		r.stop()
	}
}
