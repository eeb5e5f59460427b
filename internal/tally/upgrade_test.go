package tally

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

func TestAnOutageThatWasSavedWithoutItsCostGetsOne(t *testing.T) {
	now, p := time.Unix(1_790_000_000, 0), &policy.Policy{}
	plans := []Plan{{Policy: p, Windows: []time.Duration{time.Hour}}}
	before := NewEngineStore(plans, Settings{MaxGroups: 1}, now)
	served, out := NewEngines(p), NewEngines(p)
	served.AddTime(100, 0)
	served.AddResults([NumResults]float64{Finished: 200}, true)
	out.AddTime(50, 50)
	out.AddAbandoned(DrivenAway, 30)
	before.Add(GroupID{}, served, now.Add(-time.Minute).UnixNano(), now)
	before.Add(GroupID{}, out, now.UnixNano(), now)

	for column, turnedAway := range map[string]float64{"expected while out": 0, "a column that is no more": 70} {
		saved := before.Save(func(GroupID, int64) Delivery { return Delivery{} })
		saved[0].Columns = slices.Clone(saved[0].Columns)
		saved[0].Columns[served.Columns.expected()] = column
		after := NewEngineStore(plans, Settings{MaxGroups: 1}, now)
		require.Equal(t, 1, after.Restore(saved, func(GroupID, int64, Delivery) {}))
		sum := NewEngines(p)
		for _, bucket := range after.policies[0].groups[""].recent {
			sum.Merge(bucket.Counts)
		}
		assert.Equal(t, turnedAway, sum.TurnedAway(), column)
	}
}
