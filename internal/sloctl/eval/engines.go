package eval

import (
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/replicas"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// countEngines counts the metrics that were kept back. Scrapes that have no time are spread over that of the requests.
func (e *evaluator) countEngines() error {
	e.engines.tracker.HasSpans = len(e.evaluations) > 0
	first, last := time.Now(), time.Now()
	if extent := extentOfSpans(e.evaluations); extent.End > 0 {
		first, last = time.Unix(0, extent.Start), time.Unix(0, extent.End)
	}
	if p := e.period; p != nil {
		first, last = time.Unix(0, p.recorded.Start), time.Unix(0, p.recorded.End)
		e.engines.tracker.HasSpans = len(p.runs) > 0
	}
	return e.engines.count(first, last, e.warn)
}

// attachEngines gives each policy's evaluations their engines or gateways.
func (e *evaluator) attachEngines() {
	for _, evaluation := range e.evaluations {
		evaluation.EnginesScraped = e.engines.most
	}
	if e.artifacts.present() {
		if e.engines.textServers+len(e.engines.batches) > 0 {
			e.warn("the engine metrics are not used: an artifact has every request that was offered")
		}
		return
	}
	for i, cp := range e.Policies {
		if cp.CountsClients() {
			e.attachGateways(i)
			continue
		}
		scraped := e.sumOfGroups(i).Ended() // Attaching may add to the counts.
		if len(e.engines.groups[i]) > 0 {
			e.attachToPolicy(i)
		}
		e.attachReplicas(i)
		e.noteMaybeLost(i, scraped)
		e.noteDoubts(i)
	}
}

// sumOfGroups adds up all the engines or gateways of a policy.
func (e *evaluator) sumOfGroups(i int) tally.Engines {
	whole, groups := tally.NewEngines(e.Policies[i].Policy), e.engines.groups[i]
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		whole.MergeGroup(groups[group].Counts)
	}
	return whole
}

func (e *evaluator) attachToPolicy(i int) {
	p, groups, own := e.Policies[i].Policy, e.engines.groups[i], e.evaluationsOf(i)
	// Spans and scrapes need not name their groups alike. Then the engines can only be taken as a whole.
	if slices.ContainsFunc(own, func(found *Evaluation) bool { return groups[found.group].Counts == nil }) {
		whole, spans := e.sumOfGroups(i), tally.NewRequests(p)
		names := slices.Sorted(maps.Keys(groups))
		for _, evaluation := range own {
			e.attachHealth(evaluation, i, names...)
			evaluation.PooledEngines = true
			evaluation.Engines, evaluation.EngineTimeline = &whole, &e.engines.timelines[i]
			spans.Merge(evaluation.Requests.Counts)
		}
		allGroups := &Evaluation{
			Policy: p, Population: EngineFinished, IgnoreStopped: e.Config.IgnoreStopped,
			Figures: tally.Figures{Requests: spans, Engines: &whole, Now: own[0].Now},
		}
		mismatch := e.reconcile(allGroups)
		for _, evaluation := range own {
			if evaluation.mismatch = mismatch; len(own) > 1 {
				evaluation.AllGroups = allGroups
			}
		}
		return
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		counts, evaluation := groups[group], e.evaluation(evaluationKey{policy: p, group: group})
		e.attachHealth(evaluation, i, group)
		if evaluation.Engines != nil { // Several groups have overflowed into one.
			evaluation.Engines.MergeGroup(counts.Counts)
			continue
		}
		if evaluation.Engines = &counts; len(groups) == 1 {
			evaluation.EngineTimeline = &e.engines.timelines[i]
		}
		if evaluation.Requests.Total() == 0 {
			evaluation.Population = EngineMetrics
		} else {
			evaluation.mismatch = e.reconcile(evaluation)
		}
	}
}

// attachReplicas gives a group the replicas that may have served it.
func (e *evaluator) attachReplicas(i int) {
	conditions := map[selector.Group]tally.Condition{}
	for id, condition := range e.engines.conditions {
		if id.Policy == i {
			conditions[id.Group] = condition
		}
	}
	described := e.engines.replicas.Describe(i, conditions, e.Config.IgnoreStopped)
	for _, evaluation := range e.evaluationsOf(i) {
		if len(e.engines.groups[i]) == 0 || e.engines.groups[i][evaluation.group].Counts != nil {
			evaluation.Replicas = described[evaluation.group]
			continue
		}
		for group := range e.engines.groups[i] {
			if !group.Contradicts(evaluation.group) {
				evaluation.Replicas = append(evaluation.Replicas, described[group]...)
			}
		}
		slices.SortFunc(evaluation.Replicas, replicas.WorstFirst)
	}
}

// attachHealth gives an evaluation all that is known of some groups of engines, but for their counts.
func (e *evaluator) attachHealth(evaluation *Evaluation, i int, groups ...selector.Group) {
	for _, group := range groups {
		id := tally.GroupID{Policy: i, Group: group}
		evaluation.scraped = append(evaluation.scraped, id)
		evaluation.buckets = append(evaluation.buckets, e.engines.buckets[id])
		evaluation.Now.Merge(e.engines.conditions[id])
		evaluation.Outages = append(evaluation.Outages, e.engines.outages[id]...)
		if c := e.engines.courses[id]; c != nil {
			evaluation.engineCourses = append(evaluation.engineCourses, c)
		}
		evaluation.followed = evaluation.followed || e.engines.followed(group)
	}
	evaluation.Outages = joinOutages(evaluation.Outages)
}
