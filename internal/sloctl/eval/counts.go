package eval

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collected"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// policyCounts are what a server holds of one policy's slo.offered.requests.
type policyCounts struct {
	collected.Result
	groups map[selector.Group]*groupCounts
}

type groupCounts struct {
	*assess.Counts
	course course
}

// readCounts tells whether any policy has counts that can be judged.
func (e *evaluator) readCounts(ctx context.Context, progress func(done, whole time.Duration)) (found bool, err error) {
	for _, cp := range e.Policies {
		groups := map[selector.Group]*groupCounts{}
		result, err := collected.Read(ctx, collected.Query{
			Server: e.Server, Policy: cp.Policy, Match: cp.Match, Dimensions: e.Config.Dimensions,
			From: time.Unix(0, e.period.from), To: time.Unix(0, e.period.to),
			Add: func(gain collected.Gain) { e.addGain(groups, cp.Policy, gain) }, Progress: progress,
		})
		if err != nil {
			return false, err
		}
		if result.Unfit != "" {
			e.warnUnused(cp.Policy, result.Unfit)
		}
		e.counts, found = append(e.counts, policyCounts{result, groups}), found || len(groups) > 0
	}
	return found, nil
}

func (e *evaluator) addGain(groups map[selector.Group]*groupCounts, p *policy.Policy, gain collected.Gain) {
	if groups[gain.Group] == nil && len(groups) >= e.Config.CardinalityLimit {
		gain.Group = selector.Overflow
	}
	if groups[gain.Group] == nil {
		groups[gain.Group] = &groupCounts{Counts: assess.NewCounts(p)}
	}
	g := groups[gain.Group]
	column := g.Columns.Requests(gain.By, gain.Criterion, gain.Outcome)
	if g.Row[column] += gain.Count; e.Follow {
		g.course.row(gain.At.UnixNano(), len(g.Row))[column] += gain.Count
	}
}

func (e *evaluator) warnUnused(p *policy.Policy, why string) {
	e.warn(e.About(p, "the Collectors' own counts are not used, since "+why))
}

// attachCounts gives evaluations the counts that their engines bear out. Where the server has no engine of a policy, the counts stand alone.
func (e *evaluator) attachCounts() {
	for i, counts := range e.counts {
		hasEngines := slices.ContainsFunc(e.evaluationsOf(i), func(found *Evaluation) bool { return found.Engines != nil })
		if hasEngines && counts.Hole != "" {
			e.warnUnused(e.Policies[i].Policy, counts.Hole)
			continue
		}
		for _, group := range slices.Sorted(maps.Keys(counts.groups)) {
			key, own := evaluationKey{policy: e.Policies[i].Policy, group: group}, counts.groups[group]
			own.chooseWitness()
			if hasEngines {
				e.attachBesideEngines(key, own)
			} else {
				e.evaluation(key).restOnCounts(own, counts.Result)
			}
		}
	}
}

// chooseWitness prefers a client to a gateway, as it saw more of each request's way.
func (g *groupCounts) chooseWitness() {
	if !g.Columns.Policy.CountsClients() {
		return
	}
	if g.By = tally.SeenByClient; g.Total() == 0 {
		g.By = tally.SeenByGateway
	}
}

func (e *evaluator) attachBesideEngines(key evaluationKey, counts *groupCounts) {
	var values []string
	for _, value := range key.group.Values(e.Config.Dimensions) {
		values = append(values, value)
	}
	warnUnused := func(why string) {
		if len(values) > 0 {
			why = "for " + strings.Join(values, ", ") + ", " + why
		}
		e.warnUnused(key.policy, why)
	}
	evaluation := e.byKey[key]
	if evaluation == nil || evaluation.Engines == nil {
		warnUnused("the engines' metrics have no such group: group both alike, and give each model one name")
		return
	}
	evidence := evaluation.Evidence()
	evidence.Counts = counts.Counts
	if why := evidence.CountsMisfit(); why != "" {
		warnUnused(why)
		return
	}
	evaluation.Counts, evaluation.countCourse = counts.Counts, counts.course
}

// restOnCounts takes counts that no engine's metrics can check, so any sign that they lack requests is a doubt.
func (e *Evaluation) restOnCounts(counts *groupCounts, coverage collected.Result) {
	e.Population, e.Counts, e.countCourse = Offered, counts.Counts, counts.course
	e.Counts.Unwatched = coverage.Unwatched
	if why := cmp.Or(coverage.Hole, coverage.Uneven); why != "" {
		e.Doubts = append(slices.Clip(e.Doubts), "the Collectors' counts are not of the whole period: "+why)
	}
	if coverage.Doubt != "" {
		e.Doubts = append(slices.Clip(e.Doubts), coverage.Doubt)
	}
}
