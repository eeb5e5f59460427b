package tally

import (
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Snapshot is a copy of everything that a component has counted. It is only read, by the metrics and by whatever else shows figures.
type Snapshot struct {
	Blindness Blindness
	At        time.Time
	Policies  []PolicySnapshot
	Loads     []Load
	// Dimensions and IgnoreStopped are the settings that it takes to read the counts.
	Dimensions    []string
	IgnoreStopped bool
	// Outages has a group for each group of engines, whose one total is its seconds of outage.
	Outages []GroupCounts
}

// PolicySnapshot is the groups of one policy.
type PolicySnapshot struct {
	Policy  *policy.Policy
	Windows []time.Duration
	// Requests are from spans and logs, and Engines from engine metrics. Their groups need not agree.
	Requests, Engines []GroupCounts
	// Offered has every request once. It is filled in only for the metrics.
	Offered []GroupCounts
	// Breaches counts the engines in which a waiting request is already past the policy's limit.
	Breaches map[selector.Group]float64
	// Conditions has each group of engines that is followed.
	Conditions map[selector.Group]Condition
	// Replicas has the engines of each group, worst first.
	Replicas map[selector.Group][]Replica
	// SplitLegs is as in Figures.
	SplitLegs bool
	// Unselected is nil unless the policy selects none of the scrapes.
	Unselected *Unselected
}

// Unselected is what all engines have counted in a policy's shortest window, and the requests that they hold past its limits.
type Unselected struct {
	Engines Engines
	Overdue float64
}

// GroupCounts is a copy of one group's counts.
type GroupCounts struct {
	Group selector.Group
	// Start is when the group was made, and LastSeen when it last got a count, in Unix nanoseconds.
	Start, LastSeen int64
	// Revision differs between two copies if anything was added between them.
	Revision  uint64
	Totals    []float64
	Windows   []Window
	Exemplars []Exemplar
	// Misses are the latest that have a trace id, in no order.
	Misses []Miss
}

// Health is whether an engine serves.
type Health uint8

// The states of health. An idle engine is serving.
const (
	Serving Health = iota
	Stalled
	Down
	NumHealths
)

func (h Health) String() string { return [...]string{"serving", "stalled", "down"}[h] }

// Load is how busy and how healthy the engines of one group are. A figure that none of them reports is nil.
type Load struct {
	Group            selector.Group
	Running, Waiting *float64
	// KVUsage is that of the fullest engine.
	KVUsage *float64
	// Engines counts them by health.
	Engines [NumHealths]float64
}

// ShortestWindow returns the index of the window that a state is judged over.
func (p *PolicySnapshot) ShortestWindow() int { return slices.Index(p.Windows, slices.Min(p.Windows)) }

// Figures returns one window's figures for a group of requests, a group of engines, or both. Either may be nil.
func (p *PolicySnapshot) Figures(requests, engines *GroupCounts, window int) Figures {
	f := Figures{Requests: Requests{Columns: RequestColumns{p.Policy}}, SplitLegs: p.SplitLegs}
	if requests != nil {
		f.Requests.Counts, f.Seconds = requests.Windows[window].Counts, requests.Windows[window].Seconds
	} else {
		f.Requests = NewRequests(p.Policy)
	}
	if engines != nil {
		f.Engines = &Engines{EngineColumns{p.Policy}, engines.Windows[window].Counts}
		f.Now = p.Conditions[engines.Group]
	}
	return f
}

// Whole returns one window's figures for all groups together. Their Seconds is 0, so they have no rates.
func (p *PolicySnapshot) Whole(window int) Figures {
	f := Figures{Requests: NewRequests(p.Policy), SplitLegs: p.SplitLegs}
	for i := range p.Requests {
		f.Requests.Merge(p.Requests[i].Windows[window].Counts)
	}
	if len(p.Engines) > 0 {
		f.Engines = new(NewEngines(p.Policy))
	}
	busy := map[selector.Group]bool{}
	for i := range p.Engines {
		engines := Engines{f.Engines.Columns, p.Engines[i].Windows[window].Counts}
		f.Engines.MergeGroup(engines.Counts)
		busy[p.Engines[i].Group] = engines.Offered() > 0
	}
	for group, condition := range p.Conditions {
		condition.Silent = condition.Silent && busy[group] // An idle group may have been scaled to zero.
		f.Now.Merge(condition)
	}
	return f
}
