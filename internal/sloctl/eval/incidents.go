package eval

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/senders"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/explain"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Incident is a spell of misses, and what it cost.
type Incident struct {
	incidents.Incident
	// BudgetShare is the share of the period's error budget that it spent; nil without a budget.
	BudgetShare *float64
}

// newRecord goes by the joint target, or else by the loosest of the criteria's.
func (e *evaluator) newRecord(p *policy.Policy) *incidents.Record {
	loosest := 1.0
	for _, c := range p.Criteria {
		loosest = min(loosest, cmp.Or(c.Target, defaultShare))
	}
	return e.recordStore.NewRecord(cmp.Or(p.Target, loosest))
}

// engineRecords has what the scrapes say of each policy's groups over time.
type engineRecords struct {
	policies  []config.CompiledPolicy
	byGroup   map[tally.GroupID]*incidents.Record
	newRecord func(*policy.Policy) *incidents.Record
}

func (r *engineRecords) of(id tally.GroupID) *incidents.Record {
	if r.byGroup[id] == nil {
		r.byGroup[id] = r.newRecord(r.policies[id.Policy].Policy)
	}
	return r.byGroup[id]
}

func (r *engineRecords) addGroup(id tally.GroupID, counts tally.Engines, at int64) {
	if r.policies[id.Policy].CountsClients() {
		r.of(id).AddGateway(counts, at)
	} else {
		r.of(id).AddOutage(counts, at)
	}
}

// recordIncidents has the scrapes of the period recorded.
func (n *scrapes) recordIncidents(policies []config.CompiledPolicy, newRecord func(*policy.Policy) *incidents.Record) {
	n.records = &engineRecords{policies, map[tally.GroupID]*incidents.Record{}, newRecord}
	wanted := func(id tally.GroupID, at int64) bool {
		return n.period.holds(at) && !policies[id.Policy].CountsClients()
	}
	onStep := n.tracker.OnStep
	n.tracker.OnStep = func(id tally.GroupID, step engines.Step) {
		onStep(id, step)
		if wanted(id, step.At) {
			n.records.of(id).AddStep(step)
		}
	}
	n.tracker.OnKilled = func(id tally.GroupID, name string, count float64, at int64) {
		if wanted(id, at) {
			n.records.of(id).AddKilled(name, count, at)
		}
	}
}

// placedInTime returns the evaluation's groups of engines, unless the times of their counts are made up.
func (n *scrapes) placedInTime(e *Evaluation) []tally.GroupID {
	if n.allLone || e.Period.End == 0 {
		return nil
	}
	return e.scraped
}

// attribute takes judgements in runs of one resource, before they are counted.
func (e *evaluator) attribute(resource pcommon.Map, judged []tally.Judged, now time.Time) {
	e.engines.replicas.AddSpans(resource, judged, now)
	if r := judged[0].Request; e.Explain && !r.Client && len(e.engineNames) < explain.MaxRequests {
		names := senders.NamesOf(resource)
		e.engineNames[r.Resource] = cmp.Or(names[:]...)
	}
}

func (e *evaluator) findIncidents() {
	for _, evaluation := range e.evaluations {
		evidence := evaluation.Evidence()
		sources := incidents.Sources{
			Spans: evaluation.record, JudgeBySpans: evidence.Basis() != assess.Histograms && evidence.Counts == nil,
			SharedEngines: evidence.SharedEngines, Overdue: evaluation.Now.Overdue,
			FinishedOnly: evaluation.Population == EngineFinished && evaluation.Engines == nil,
		}
		for _, id := range e.engines.placedInTime(evaluation) {
			sources.Scrapes = append(sources.Scrapes, e.engines.records.of(id))
		}
		findings := incidents.Find(sources)
		all := findings.Incidents
		evaluation.MayHideIncidents = findings.Undecided
		var unserved float64
		for _, found := range all {
			unserved += found.Evidence.Unserved
		}
		for _, found := range all {
			incident := Incident{Incident: found}
			if share, hasBudget := evidence.BudgetShare(found.Missed, unserved); hasBudget {
				incident.BudgetShare = &share
			}
			evaluation.Incidents = append(evaluation.Incidents, incident)
		}
		evaluation.record = nil
	}
}
