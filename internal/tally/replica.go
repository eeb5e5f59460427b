package tally

import (
	"cmp"
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// Trouble is what is wrong with one engine. Of several, the greatest counts.
type Trouble uint8

// The troubles. A Starved engine has overdue requests, and a Slow one misses more than its peers.
const (
	NoTrouble Trouble = iota
	Slow
	Starved
	IsDown
	IsStalled
)

func (t Trouble) String() string { return [...]string{"", "slow", "starved", "down", "stalled"}[t] }

// Replica is one engine under one policy. A figure that nothing reports is nil.
type Replica struct {
	Name    string
	Trouble Trouble
	// Prefill is true if it only prefills, and so is no peer of the others.
	Prefill bool
	// Running, Waiting, KVUsage and Overdue are as of its last scrape.
	Running, Waiting, KVUsage *float64
	Overdue                   float64

	// The rest is over a window, or over a run.
	Requests      float64
	Attainment    *Bounds
	OutageSeconds float64
}

// EngineID names an engine among those of all groups.
type EngineID struct {
	Group selector.Group
	Name  string
}

// Compare orders them by group, and then by name.
func (id EngineID) Compare(other EngineID) int {
	return cmp.Or(cmp.Compare(id.Group, other.Group), cmp.Compare(id.Name, other.Name))
}

// Troubles returns the worst trouble of each engine that has any, under any policy. Of more than the limit, it keeps the worst.
func (s *Snapshot) Troubles(limit int) map[EngineID]Trouble {
	troubles := map[EngineID]Trouble{}
	for i := range s.Policies {
		for group, replicas := range s.Policies[i].Replicas {
			for _, r := range replicas {
				if id := (EngineID{group, r.Name}); r.Trouble > troubles[id] {
					troubles[id] = r.Trouble
				}
			}
		}
	}
	ids := slices.SortedFunc(maps.Keys(troubles), func(a, b EngineID) int { return cmp.Or(cmp.Compare(troubles[b], troubles[a]), a.Compare(b)) })
	for _, id := range ids[min(len(ids), limit):] {
		delete(troubles, id)
	}
	return troubles
}
