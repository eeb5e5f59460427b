package sloprocessor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const scaled = "detail: full\nwindows: [5m]\npolicies: [{name: p, criteria: {server.e2e: {max: 1s, per_input_token: 0.5ms, per_output_token: 40ms}}}]\n"

func TestALimitGrowsWithTheRequest(t *testing.T) {
	run(t, scaled, func(r *rig) {
		for name, c := range map[string]struct {
			span                attrs
			outcome, limit, why string
		}{
			"on its limit":         {attrs{fixture.E2E: 1.5, fixture.Prompt: 200, fixture.Output: 10}, "pass", "1500", ""},
			"over it":              {attrs{fixture.E2E: 1.501, fixture.Prompt: 200, fixture.Output: 10}, "fail", "1500", ""},
			"an embedding":         {attrs{fixture.E2E: 1.2, fixture.Prompt: 200, fixture.Output: 0}, "fail", "1100", ""},
			"no counts, under max": {attrs{fixture.E2E: 1.0}, "pass", "1000", ""},
			"no counts, over max":  {attrs{fixture.E2E: 99.0}, "unknown", "1000", "server.e2e=no_token_count"},
			"one count is enough":  {attrs{fixture.E2E: 1.4, fixture.Output: 10}, "pass", "1400", ""},
		} {
			stamps := r.stamp(fixture.Spans(1, c.span))
			assert.Equal(t, []string{c.outcome, c.limit, c.why},
				[]string{stamps["slo.criterion.server.e2e.outcome"], stamps["slo.criterion.server.e2e.max_ms"], stamps["slo.criteria.unknown"]}, name)
		}
		r.settle()
		r.expect(figures{"slo.unknowns slo.reason=no_token_count": 1, "slo.requests slo.outcome=met": 3})
	})
}

func TestAHistogramCannotFailALimitThatGrows(t *testing.T) {
	run(t, "windows: [5m]\npolicies: [{name: p, criteria: {server.ttft: {max: 250ms, per_input_token: 1ms}}}]", func(r *rig) {
		r.send(fixture.Spans(6, fast))
		r.scrape(fixture.Scrapes(t, page(0, 0, 0), page(10, 6, 0), page(10, 6, 0))...)
		r.settle()
		r.expect(figures{
			"slo.aggregate.observations slo.criterion.outcome=unknown": 10, "slo.aggregate.observations slo.criterion.outcome=fail": 0,
			"slo.abandoned slo.abandoned.kind=driven_away": 0, "slo.offered.attainment slo.bound=lower": 0.6, "slo.offered.attainment slo.bound=upper": 1,
		})
	})
}

func TestLengthsGroupAndMatchRequests(t *testing.T) {
	run(t, `dimensions: [slo.input_length]
policies: [{name: all, criteria: {server.ttft: 1s}}, {name: long, criteria: {server.ttft: 1s}, match: {slo.output_length: [8192-32767, 32768+]}}]`, func(r *rig) {
		for _, tokens := range []any{127, 128, 2047, 2048, 32767, 32768, nil} {
			r.send(fixture.Spans(1, fast.With(attrs{fixture.Prompt: tokens, fixture.Output: tokens})))
		}
		r.settle()
		want := figures{"slo.requests slo.policy.name=long": 2}
		for _, length := range append([]string{""}, selector.LengthRanges...) {
			want["slo.requests slo.policy.name=all slo.input_length="+length] = 1
		}
		r.expect(want)
	})
}
