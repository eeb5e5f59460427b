package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// A backend that ignores the flag would store a marker's 0 as an attainment.
func TestStaleMarkersHaveNoValueAndCanBeSwitchedOff(t *testing.T) {
	for _, wanted := range []bool{true, false} {
		t.Run(fmt.Sprint(wanted), func(t *testing.T) {
			t.Parallel()
			s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick,
				fmt.Sprintf("processors: {slo: {stale_markers: %v, policies: [{name: p, criteria: {server.ttft: 500ms}}]}}", wanted))
			s.Send(fixture.Spans(10, fixture.Attributes{fixture.TTFT: 0.1, fixture.E2E: 1}))
			s.Await(map[string]float64{"slo.attainment slo.window=5m slo.bound=lower": 1})
			s.Stop()
			markers := 0
			for _, m := range metrics.All {
				for _, series := range s.Metrics.Find(m.Name) {
					for _, point := range series.Points {
						if point.Flags().NoRecordedValue() {
							markers++
							assert.Equal(t, pmetric.NumberDataPointValueTypeEmpty, point.ValueType(), m.Name)
						}
					}
				}
			}
			assert.Equal(t, wanted, markers > 0)
		})
	}
}
