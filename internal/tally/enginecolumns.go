package tally

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// Result is how a request ended, by an engine's own metrics.
type Result uint8

// The results.
const (
	Finished Result = iota
	EngineFailed
	Abandoned
	Rejected
	NumResults
)

func (r Result) String() string { return [...]string{"finished", "failed", "abandoned", "rejected"}[r] }

// AbandonedKind is why a client left.
type AbandonedKind uint8

// The kinds.
const (
	// DrivenAway is a request that the service had failed by the time its client left.
	DrivenAway AbandonedKind = iota
	// Stopped is any other, where the server has HTTP counters to show it: a stop button.
	Stopped
	// Unexplained is any other, where it has none.
	Unexplained
	NumAbandonedKinds
)

func (k AbandonedKind) String() string { return [...]string{"driven_away", "stopped", "unknown"}[k] }

// EngineColumns says where each count from engine metrics lies in a row.
type EngineColumns struct{ Policy *policy.Policy }

// Result counts requests that ended so.
func (EngineColumns) Result(r Result) int { return int(r) }

// Observations counts a histogram's observations by a criterion's outcome.
func (EngineColumns) Observations(criterion int, o judge.CriterionOutcome) int {
	return int(NumResults) + criterion*int(judge.NumCriterionOutcomes) + int(o)
}

// Abandoned counts the abandoned requests of one kind.
func (c EngineColumns) Abandoned(k AbandonedKind) int {
	return c.Observations(len(c.Policy.Criteria), 0) + int(k)
}

// outage counts the seconds in which no engine served, of the seconds for which any was followed.
func (c EngineColumns) outage() int   { return c.Abandoned(NumAbandonedKinds) }
func (c EngineColumns) followed() int { return c.outage() + 1 }

// Killed counts the requests that engines held when they died.
func (c EngineColumns) Killed() int { return c.followed() + 1 }

// expected counts the requests that were likely sent to engines that did not serve, and found those of them that were counted after all.
func (c EngineColumns) expected() int { return c.Killed() + 1 }
func (c EngineColumns) found() int    { return c.expected() + 1 }

// doubt counts the scrapes that gave cause for one.
func (c EngineColumns) doubt(d Doubt) int { return c.found() + 1 + int(d) }

// Watched counts the scrapes in which abandoned requests would have shown. It and the next are not windowed.
func (c EngineColumns) Watched() int { return c.doubt(NumDoubts) }

// Gateway counts the scrapes of gateways.
func (c EngineColumns) Gateway() int { return c.Watched() + 1 }

func (c EngineColumns) names() []string {
	names := make([]string, c.Gateway()+1)
	names[c.Watched()], names[c.Gateway()] = "watched", "gateway"
	names[c.outage()], names[c.followed()] = "outage seconds", "followed seconds"
	names[c.Killed()], names[c.expected()], names[c.found()] = "killed", "expected while out", "found while out"
	for d := range NumDoubts {
		names[c.doubt(d)] = "doubt " + doubts[d].column
	}
	for k := range NumAbandonedKinds {
		names[c.Abandoned(k)] = "abandoned " + k.String()
	}
	for r := range NumResults {
		names[c.Result(r)] = r.String()
	}
	for i, criterion := range c.Policy.Criteria {
		for o := range judge.NumCriterionOutcomes {
			names[c.Observations(i, o)] = fmt.Sprintf("%s %s", criterion.Key, o)
		}
	}
	return names
}
