package collected

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// readDoubt says why the Collectors, while they ran, may not have known of every request, or "".
func (r reader) readDoubt(ctx context.Context, l listing) (string, error) {
	if !r.Policy.CountsClients() {
		if why, err := r.withoutEngines(ctx, l); why != "" || err != nil {
			return why, err
		}
	}
	return r.ownDoubt(ctx, l)
}

// withoutEngines tells of a time in which the Collectors got no engine's metrics, which alone show a lost request.
func (r reader) withoutEngines(ctx context.Context, l listing) (string, error) {
	const effect = ", so their counts lack the requests that never finished"
	p := r.newPresence()
	query := r.Server.Selector.Of(append(r.ofPolicy(enginesMetric), labels.MustNewMatcher(labels.MatchEqual, resultLabel, "finished"))...)
	if err := r.eachPage(ctx, query, len(l.counters), func(matrix model.Matrix) { p.take(matrix, anyVersion) }); err != nil {
		return "", err
	}
	if !p.seenInPeriod() {
		return "the Collectors get no engine's metrics" + effect, nil
	}
	if hole := p.hole(); hole != "" {
		return "the Collectors lack engines' metrics for part of the period (" + hole + ")" + effect, nil
	}
	return "", nil
}

// ownDoubt finds the first report in which a Collector withheld its lower bound in every window, as one does that has a doubt.
func (r reader) ownDoubt(ctx context.Context, l listing) (why string, err error) {
	type report struct {
		collector model.Fingerprint
		at        model.Time
	}
	err = r.eachPage(ctx, r.ofCollectors().Of(r.ofPolicy(attainmentMetric)...), len(l.counters), func(matrix model.Matrix) {
		hasLower := map[report]bool{}
		for _, series := range matrix {
			collector := withoutScrapers(series.Metric, promdata.BoundLabel, windowLabel)
			for _, sample := range series.Values {
				one := report{collector, sample.Timestamp}
				hasLower[one] = hasLower[one] || series.Metric[promdata.BoundLabel] == "lower"
			}
		}
		var doubted []time.Time
		for one, bounded := range hasLower {
			if at := one.at.Time(); !bounded && at.After(r.From) {
				doubted = append(doubted, at)
			}
		}
		if why == "" && len(doubted) > 0 {
			why = "at " + clockTime(slices.MinFunc(doubted, time.Time.Compare)) + ", a Collector gave no lower bound, as it could not count every request: its log says why"
		}
	})
	return why, err
}
