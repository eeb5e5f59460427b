// Package collected reads what Collectors have counted of a policy, slo.offered.requests, back out of a Prometheus-compatible server.
package collected

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// The metrics as Prometheus names them, with or without their suffixes, and their labels.
const (
	requestsMetric   = "slo_offered(_criterion)?_requests(_total)?"
	limitMetric      = "slo_criterion_limit(_seconds)?"
	targetMetric     = "slo_target(_ratio)?"
	enginesMetric    = "slo_engine_requests(_total)?"
	attainmentMetric = "slo_offered_attainment(_ratio)?"

	digestLabel    = "slo_policy_digest"
	criterionLabel = "slo_criterion_key"
	outcomeLabel   = "slo_outcome"
	seenByLabel    = "slo_seen_by"
	resultLabel    = "slo_engine_result"
	windowLabel    = "slo_window"
)

// leadIn is read before the period, for the counts at its start.
const leadIn = promdata.LookBack

// Query says what to read.
type Query struct {
	Server     *promapi.Client
	Policy     *policy.Policy
	Match      selector.Match
	Dimensions []string
	From, To   time.Time
	// Add takes the counts as they are read. It gets none that are unfit.
	Add func(Gain)
	// Progress is told how much of the period has been read.
	Progress func(done, whole time.Duration)
}

// Gain is what one counter gained up to a time.
type Gain struct {
	Group selector.Group
	By    tally.SeenBy
	// Criterion is a position in the policy, or tally.Joint.
	Criterion int
	Outcome   tally.OfferedOutcome
	At        time.Time
	Count     float64
}

// Result says what is wrong with the counts. It is empty if they are the policy's own and of the whole period, or if the server has none.
type Result struct {
	// Unfit says why the server's counts are not those that were asked for.
	Unfit string
	// Hole tells of a time in which no Collector counted.
	Hole string
	// Uneven tells of a time in which one Collector of several may not have counted. Only engines' metrics can show whether requests were missed.
	Uneven string
	// Unwatched is the share of the period that restarts took.
	Unwatched float64
	// Doubt says why the Collectors may not have known of every request. Only engines' metrics can settle it.
	Doubt string
}

// Read reads every sample, as nothing less shows each reset of a counter.
func Read(ctx context.Context, q Query) (Result, error) {
	dimensions, err := dimensionLabels(q.Dimensions)
	if err != nil {
		return Result{}, nil // No counter can have such a label.
	}
	r := reader{Query: q, dimensions: dimensions}
	listed, err := r.list(ctx)
	if err != nil || len(listed.counters) == 0 {
		return Result{Unfit: r.namesake(listed)}, err
	}
	if why := cmp.Or(r.whyUnfit(listed.counters), r.whyOthers(listed)); why != "" {
		return Result{Unfit: why}, nil
	}
	own, err := r.ownDigests(ctx, listed)
	if err != nil {
		return Result{}, err
	}
	presence, err := r.readPresence(ctx, listed, own)
	if err != nil || presence.whyUnfit() != "" {
		return Result{Unfit: presence.whyUnfit()}, err
	}
	doubt, err := r.readDoubt(ctx, listed)
	if err != nil {
		return Result{}, err
	}
	counters := newCounters(r)
	err = r.inPages(len(listed.counters), func(after, upTo time.Time) error {
		matrix, err := r.Server.Samples(ctx, r.Server.Selector.Of(r.ofPolicy(requestsMetric)...), after, upTo)
		if err == nil {
			counters.take(matrix, upTo)
			r.Progress(max(0, upTo.Sub(r.From)), r.To.Sub(r.From))
		}
		return err
	})
	unwatched, unpaired := presence.handOvers()
	for _, lost := range counters.resets {
		unwatched += lost
	}
	result := Result{Hole: presence.hole(), Uneven: cmp.Or(unpaired, counters.unplaced), Doubt: doubt}
	if share := unwatched.Seconds() / r.To.Sub(r.From).Seconds(); share < 1 {
		result.Unwatched = share
	} else {
		result.Uneven = cmp.Or(result.Uneven, "the Collectors keep restarting")
	}
	return result, err
}

type reader struct {
	Query
	dimensions []model.LabelName
}

func named(metric string) *labels.Matcher {
	return labels.MustNewMatcher(labels.MatchRegexp, model.MetricNameLabel, metric)
}

func (r reader) ofPolicy(metric string) []*labels.Matcher {
	return []*labels.Matcher{named(metric), labels.MustNewMatcher(labels.MatchEqual, promdata.PolicyLabel, r.Policy.Name)}
}

// ofCollectors is the user's selector for the series that are of a Collector, and of no group.
func (r reader) ofCollectors() promapi.Selector {
	return slices.DeleteFunc(slices.Clone(r.Server.Selector), func(m *labels.Matcher) bool {
		return slices.Contains(r.dimensions, model.LabelName(m.Name))
	})
}

// inPages reads the period and its lead-in in order, for a query that has about so many series.
func (r reader) inPages(series int, read func(after, upTo time.Time) error) error {
	perSecond := float64(max(1, series)) / promdata.CommonInterval.Seconds()
	return new(promapi.Pager).Each(r.From.Add(-leadIn), r.To, perSecond, time.Minute, read)
}

// eachPage reads every sample of such a query.
func (r reader) eachPage(ctx context.Context, query string, series int, take func(model.Matrix)) error {
	return r.inPages(series, func(after, upTo time.Time) error {
		matrix, err := r.Server.Samples(ctx, query, after, upTo)
		if err == nil {
			take(matrix)
		}
		return err
	})
}

// whyUnfit finds what the user asks that the counters cannot tell.
func (r reader) whyUnfit(counters []model.LabelSet) string {
	isOnAny := func(name model.LabelName, value model.LabelValue) bool {
		return slices.ContainsFunc(counters, func(s model.LabelSet) bool { return s[name] != "" && (value == "" || s[name] == value) })
	}
	// A matcher such as model_name!="m" takes every series that lacks its label.
	for _, matcher := range r.Server.Selector {
		if !isOnAny(model.LabelName(matcher.Name), "") {
			return fmt.Sprintf("they lack the label %s of --selector", matcher.Name)
		}
	}
	for _, c := range r.Policy.Criteria {
		if c.Target != 0 && !isOnAny(criterionLabel, model.LabelValue(c.Key.String())) {
			return fmt.Sprintf("none are of %s alone, which has a target", c.Key)
		}
	}
	return ""
}

func clockTime(at time.Time) string { return at.Format(time.RFC3339) }
