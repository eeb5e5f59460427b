package view

import (
	"cmp"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// replicasShown is how many of a group's replicas a table has. The JSON has them all.
const replicasShown = 10

// Replica is one engine in JSON, which is public. A figure that nothing reports is nil.
type Replica struct {
	Name          string   `json:"name"`
	Trouble       *string  `json:"trouble"`
	Requests      float64  `json:"requests"`
	Attainment    *Bounds  `json:"attainment"`
	Running       *float64 `json:"running"`
	Waiting       *float64 `json:"waiting"`
	KVUtilization *float64 `json:"kv_utilization"`
	Overdue       float64  `json:"overdue"`
	OutageSeconds float64  `json:"outage_seconds"`
}

// Replicas keeps the order, and is never nil.
func Replicas(list []tally.Replica) []Replica {
	replicas := make([]Replica, len(list))
	for i, r := range list {
		replicas[i] = Replica{
			Name: r.Name, Requests: r.Requests, Running: r.Running, Waiting: r.Waiting, KVUtilization: r.KVUsage,
			Overdue: r.Overdue, OutageSeconds: r.OutageSeconds,
		}
		if r.Trouble != tally.NoTrouble {
			replicas[i].Trouble = new(r.Trouble.String())
		}
		if r.Attainment != nil {
			replicas[i].Attainment = BoundsOf(*r.Attainment, true)
		}
	}
	return replicas
}

// ReplicaTable returns nil where there is nothing to compare or to name: one replica, and that in no trouble.
func ReplicaTable(replicas []Replica) *Table {
	if len(replicas) == 0 || (len(replicas) == 1 && replicas[0].Trouble == nil) {
		return nil
	}
	t := &Table{Title: "Replicas, worst first", Headings: []string{"replica", "trouble", "requests", "attainment", "running", "waiting", "KV cache", "overdue", "down"}}
	for _, r := range replicas[:min(len(replicas), replicasShown)] {
		attainment := "-"
		if r.Attainment != nil {
			attainment = r.Attainment.Percent()
		}
		tone := Plain
		if r.Trouble != nil {
			tone = Bad
		}
		t.Tones = append(t.Tones, tone)
		t.Rows = append(t.Rows, []string{
			r.Name, *cmp.Or(r.Trouble, new("-")), numbers.Count(r.Requests), attainment,
			orDash(r.Running, numbers.Count), orDash(r.Waiting, numbers.Count), orDash(r.KVUtilization, numbers.Percent), numbers.Count(r.Overdue), numbers.Count(r.OutageSeconds) + " s",
		})
	}
	if len(replicas) > replicasShown {
		t.Note = "These are the worst " + numbers.Count(replicasShown) + " of " + numbers.Count(float64(len(replicas))) + " replicas; the JSON has them all."
	}
	return t
}

func orDash(value *float64, format func(float64) string) string {
	if value == nil {
		return "-"
	}
	return format(*value)
}
