package eval

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/replicas"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// attachEngines counts the scrapes, and gives each policy's evaluations their engines or gateways.
func (e *evaluator) attachEngines() {
	e.engines.tracker.HasSpans = len(e.evaluations) > 0
	first, last := time.Now(), time.Now()
	if start, end := extent(e.evaluations); end > 0 {
		first, last = time.Unix(0, start), time.Unix(0, end)
	}
	if e.period != nil {
		start, end := e.period.whole.recorded()
		first, last = time.Unix(0, start), time.Unix(0, end)
		e.engines.tracker.HasSpans = slices.ContainsFunc(e.period.whole.evaluations, func(found *Evaluation) bool { return found.last > 0 })
	}
	e.engines.count(first, last, e.warn)
	for _, evaluation := range e.evaluations {
		evaluation.EnginesScraped = e.engines.most
	}
	if e.artifacts.present() && e.engines.pageServers+len(e.engines.batches) > 0 {
		e.warn("the engine metrics are not used: an artifact has every request that was offered")
	}
	for i, cp := range e.Policies {
		if e.artifacts.present() {
			continue
		}
		if cp.CountsClients() {
			e.attachGateways(i)
			continue
		}
		scraped := e.endedOf(i)
		if len(e.engines.groups[i]) > 0 {
			e.attachToPolicy(i)
		}
		e.attachReplicas(i)
		e.noteMaybeLost(i, scraped)
		e.noteDoubts(i)
	}
}

func (e *evaluator) endedOf(cp int) (ended float64) {
	for _, counts := range e.engines.groups[cp] {
		ended += counts.Ended()
	}
	return ended
}

func (e *evaluator) evaluationsOf(cp int) []*Evaluation {
	return slices.DeleteFunc(slices.Clone(e.evaluations), func(found *Evaluation) bool { return found.Policy != e.Policies[cp].Policy })
}

func (e *evaluator) attachToPolicy(i int) {
	p, groups, own := e.Policies[i].Policy, e.engines.groups[i], e.evaluationsOf(i)
	// Spans and scrapes need not name their groups alike. Then the engines can only be taken as a whole.
	if slices.ContainsFunc(own, func(found *Evaluation) bool { return groups[found.group].Counts == nil }) {
		whole, spans := tally.NewEngines(p), tally.NewRequests(p)
		names := slices.Sorted(maps.Keys(groups))
		for _, group := range names {
			whole.MergeGroup(groups[group].Counts)
		}
		for _, evaluation := range own {
			e.attachHealth(evaluation, i, names...)
			evaluation.PooledEngines = true
			evaluation.Engines, evaluation.EngineTimeline = &whole, &e.engines.timelines[i]
			spans.Merge(evaluation.Requests.Counts)
		}
		together := &Evaluation{
			Policy: p, Population: EngineFinished, IgnoreStopped: e.Config.IgnoreStopped,
			Figures: tally.Figures{Requests: spans, Engines: &whole, Now: own[0].Now},
		}
		mismatch := e.reconcile(together)
		for _, evaluation := range own {
			if evaluation.mismatch = mismatch; len(own) > 1 {
				evaluation.Together = together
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
func (e *evaluator) attachReplicas(cp int) {
	conditions := map[selector.Group]tally.Condition{}
	for id, condition := range e.engines.conditions {
		if id.Policy == cp {
			conditions[id.Group] = condition
		}
	}
	described := e.engines.replicas.Describe(cp, conditions, e.Config.IgnoreStopped)
	for _, evaluation := range e.evaluationsOf(cp) {
		if len(e.engines.groups[cp]) == 0 || e.engines.groups[cp][evaluation.group].Counts != nil {
			evaluation.Replicas = described[evaluation.group]
			continue
		}
		for group := range e.engines.groups[cp] {
			if !group.Contradicts(evaluation.group) {
				evaluation.Replicas = append(evaluation.Replicas, described[group]...)
			}
		}
		slices.SortFunc(evaluation.Replicas, replicas.WorstFirst)
	}
}

func (e *evaluator) attachHealth(evaluation *Evaluation, cp int, groups ...selector.Group) {
	for _, group := range groups {
		id := tally.GroupID{Policy: cp, Group: group}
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

// reconcile counts as finished the few spans that ended after the last scrape, and warns of a wider mismatch.
// It returns why the two cannot pass a gate together, or "".
func (e *evaluator) reconcile(evaluation *Evaluation) (mismatch string) {
	counts, spans := evaluation.Engines, evaluation.Requests
	switch extra := spans.Total() - counts.Ended(); {
	case extra > assess.CoverageSlack*counts.Ended():
		mismatch = "the scrapes miss much of the run"
	case extra > 0:
		counts.AddResults([tally.NumResults]float64{tally.Finished: extra}, false)
	default:
		mismatch = evaluation.Evidence().SpanShortfall()
	}
	if mismatch != "" {
		e.warn(fmt.Sprintf("policy %s: there are %.0f spans, but the scrapes show %.0f finished requests, so offered attainment is at best an estimate",
			counts.Columns.Policy.Name, spans.Total(), counts.Ended()))
	}
	return mismatch
}

// noteMaybeLost charges a policy with the requests that its scrapes leave open. If it
// takes no engine at all, any request that an engine lost may have been one of its own.
func (e *evaluator) noteMaybeLost(i int, scraped float64) {
	takesNone, own := e.engines.taking&selector.Only(i) == 0, e.evaluationsOf(i)
	var count float64
	for policies, loss := range e.engines.losses {
		if takesNone {
			count += loss.lost + loss.unexplained
		} else if policies&selector.Only(i) != 0 {
			count += loss.unexplained
		}
	}
	var spans float64
	for _, evaluation := range own {
		spans += evaluation.Requests.Total()
	}
	if !takesNone { // Spans beyond the scrapes' count ended after the last one, and explain as many.
		count -= max(0, spans-scraped)
	}
	if count <= 0 {
		return
	}
	if len(own) == 0 { // Nothing finished, which must not hide what was lost.
		own = append(own, e.evaluation(evaluationKey{policy: e.Policies[i].Policy}))
	}
	why := "the last scrape lacks the TTFT or e2e histogram, or the running or waiting gauge"
	if takesNone {
		why = "its match or conditions select none of the scrapes"
	}
	e.warn(fmt.Sprintf("policy %s: up to %.0f requests that left no span are not counted, since %s", e.Policies[i].Name, count, why))
	for _, evaluation := range own {
		evaluation.MaybeLost = count
	}
}

// noteDoubts gives a policy the reasons why its counts may be too low by an unknown amount.
// If it takes no engine at all, the trouble of any engine may have been its own.
func (e *evaluator) noteDoubts(i int) {
	takesNone := e.engines.taking&selector.Only(i) == 0
	var doubts []string
	for doubt := range tally.NumDoubts {
		if takesNone && e.engines.doubted[doubt] && !doubt.OfGateway() {
			doubts = append(doubts, doubt.String())
		}
	}
	var outage float64
	for _, seconds := range e.engines.outageSeconds {
		outage = max(outage, seconds)
	}
	if takesNone && outage > 0 {
		doubts = append(doubts, fmt.Sprintf("an outage of %.0f s is not counted, since the policy's match or conditions select none of the scrapes", outage))
	}
	if !takesNone && len(e.engines.groups[i]) == 0 {
		doubts = append(doubts, "the scrapes do not cover the period")
	}
	doubts = append(doubts, e.engines.pageDoubts...)
	if len(doubts) > 0 && len(e.evaluationsOf(i)) == 0 { // Nothing finished, which must not hide why.
		e.evaluation(evaluationKey{policy: e.Policies[i].Policy})
	}
	for _, evaluation := range e.evaluationsOf(i) {
		if evaluation.Population == Offered {
			continue // A client's spans do not depend on the scrapes.
		}
		if evaluation.Doubts = doubts; evaluation.Population == EngineMetrics {
			evaluation.roles = e.engines.roles
			evaluation.checkHistograms()
		} else if evaluation.Together != nil {
			evaluation.Together.Doubts = doubts
		}
	}
}

// checkHistograms doubts one that is of other requests than those that finished, as when only some servers have it.
func (e *Evaluation) checkHistograms() {
	counts := e.Engines
	e.histogramDoubts = nil
	for i, c := range e.Policy.Criteria {
		observed := counts.Observed(i)
		finished := counts.With(tally.Finished)
		switch {
		case observed == 0:
			e.OnlyGaps = e.OnlyGaps || (c.Key == policy.ServerTPOT && e.roles[source.ITL] && !e.roles[source.TPOT])
		case c.Key == policy.ServerITL:
		case counts.Offered() == 0, observed < (1-assess.CoverageSlack)*finished:
			why := fmt.Sprintf("the histogram of %s has %.0f requests, but the engines count %.0f as finished", c.Key, observed, finished)
			e.histogramDoubts = append(e.histogramDoubts, why)
		}
	}
}

// warnOfTroubles tells once, for each policy, of each doubt and of what is wrong with its engines.
func (e *evaluator) warnOfTroubles() {
	warned := map[string]bool{}
	for _, evaluation := range e.evaluations {
		evidence := evaluation.Evidence()
		for _, why := range slices.Concat(evidence.Troubles(), evidence.Doubts()) {
			if message := fmt.Sprintf("policy %s: %s", evaluation.Policy.Name, why); !warned[message] {
				warned[message] = true
				e.warn(message)
			}
		}
	}
}
