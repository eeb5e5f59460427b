package emit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestEachFollowedGroupHasAnOverdueGauge(t *testing.T) {
	p, err := policy.ParseFlags([]string{"server.ttft:500"})
	require.NoError(t, err)
	conditions := map[selector.Group]tally.Condition{"starved": {Overdue: 7}, "healthy": {}}
	snapshot := &tally.Snapshot{Policies: []tally.PolicySnapshot{{Policy: p, Conditions: conditions}}}
	points := NewPoints(snapshot, time.Now(), []*CounterSchema{RequestCounters(p)}, []*CounterSchema{EngineCounters(p)}, nil)
	for group, condition := range conditions {
		assert.Equal(t, []gauge{{kindOf(metrics.Overdue), condition.Overdue}}, points.gauges[owner{p.Name, group}])
	}
}
