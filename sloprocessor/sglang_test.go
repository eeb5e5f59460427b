package sloprocessor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestSGLangProbesRefusalsAndUnstreamedRequests(t *testing.T) {
	refused := attrs{"module": "sglang::request", "rid": "r1", fixture.E2E: 0.003}
	served := refused.With(attrs{fixture.TTFT: 0.1, fixture.E2E: 1.1, fixture.Decode: 1.0, fixture.Output: 21})
	run(t, "policies: [{name: p, criteria: {server.ttft: 500ms}}]", func(r *rig) {
		assert.Empty(t, r.stamp(fixture.Spans(1, served.With(attrs{fixture.RequestID: "HEALTH_CHECK_1"}))))
		assert.Equal(t, "failed", r.stamp(fixture.Spans(1, refused))["slo.cause"])
		unstreamed := served.With(attrs{fixture.TTFT: 1.09995, fixture.Decode: 0.00005})
		assert.Equal(t, "server.ttft=contradicted_value", r.stamp(fixture.Spans(1, unstreamed))["slo.criteria.unknown"])
		r.send(fixture.Spans(1, served))
		r.settle()
		r.expect(map[string]float64{
			"slo.requests slo.outcome=met": 1, "slo.requests slo.outcome=missed": 1, "slo.unknowns slo.reason=contradicted_value": 1,
		})
	})
}
