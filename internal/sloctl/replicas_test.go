package sloctl

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const fleetLimits = "eval --slo server.ttft:1000 --slo server.tpot:50 "

func replicasIn(t *testing.T, input string) []view.Replica {
	var evaluation struct {
		Details struct {
			Engine struct{ Replicas []view.Replica }
		}
	}
	got := sloctl(t, "", fleetLimits+"--json "+input)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &evaluation), got.stderr)
	return evaluation.Details.Engine.Replicas
}

func TestASlowReplicaIsNamedFirst(t *testing.T) {
	const fleet = "@captures/fleet-slow-replica"
	for evidence, input := range map[string]string{
		"spans and scrapes": fleet,
		"scrapes alone":     fleet + "/pod-a/scrapes " + fleet + "/pod-b/scrapes " + fleet + "/pod-c/scrapes",
	} {
		t.Run(evidence, func(t *testing.T) {
			replicas := replicasIn(t, input)
			require.Len(t, replicas, 3)
			assert.Equal(t, "pod-b", replicas[0].Name)
			assert.Equal(t, new("slow"), replicas[0].Trouble)
			assert.InDelta(t, 261, replicas[0].Requests, 0)
			assert.InDelta(t, 80.0/261, replicas[0].Attainment.Upper, 1e-9)
			for _, peer := range replicas[1:] {
				assert.Nil(t, peer.Trouble, peer.Name)
				assert.Equal(t, new(1.0), peer.Attainment.Lower, peer.Name)
			}
			assert.Regexp(t, `pod-b +slow +261 +30.7%`, sloctl(t, "", fleetLimits+input).stdout)
		})
	}
}

// Each pod took 12 to 14 s to start again, and scrapes are 5 s apart.
func TestARollingUpdateGivesEachPodItsOwnDownTime(t *testing.T) {
	down := map[string]float64{}
	for _, r := range replicasIn(t, "@captures/fleet-rolling-update") {
		assert.Nil(t, r.Trouble, r.Name)
		down[r.Name] = r.OutageSeconds
	}
	assert.InDeltaMapValues(t, map[string]float64{"pod-a": 15, "pod-b": 20, "pod-c": 20}, down, 0.5)
}

func TestAHungReplicaIsNamed(t *testing.T) {
	worst := replicasIn(t, "@faults/hung-replica")[0]
	assert.Equal(t, "pod0", worst.Name)
	assert.Equal(t, new("stalled"), worst.Trouble)
	assert.Equal(t, new(5.0), worst.Running)
}
