package collected

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

var isLimit = regexp.MustCompile("^" + limitMetric + "$").MatchString

// listing is the series that the server has of Collectors.
type listing struct {
	// counters are of the policy's name, and limits of any policy.
	counters, limits []model.LabelSet
}

func (r reader) list(ctx context.Context) (l listing, err error) {
	selectors := []string{r.Server.Selector.Of(r.ofPolicy(requestsMetric)...), r.ofCollectors().Of(named(limitMetric))}
	all := map[model.Fingerprint]model.LabelSet{}
	err = r.inPages(1, func(after, upTo time.Time) error {
		found, err := r.Server.Series(ctx, selectors, after, upTo)
		for _, series := range found {
			all[series.Fingerprint()] = series
		}
		return err
	})
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if isLimit(string(all[key][model.MetricNameLabel])) {
			l.limits = append(l.limits, all[key])
		} else {
			l.counters = append(l.counters, all[key])
		}
	}
	return l, err
}

// digestAs returns what the policy's digest would be under a name and a joint target, neither of which changes a count.
func (r reader) digestAs(name model.LabelValue, target float64) model.LabelValue {
	p := *r.Policy
	p.Name, p.Target = string(name), target
	return model.LabelValue(p.Digest())
}

// namesake points to a policy that differs only in name. That is not taken for this one, as a digest does not tell which requests it matches.
func (r reader) namesake(l listing) string {
	for _, series := range l.limits {
		name, digest := series[promdata.PolicyLabel], series[digestLabel]
		if string(name) != r.Policy.Name && (digest == r.digestAs(name, r.Policy.Target) || digest == r.digestAs(name, 0)) {
			return fmt.Sprintf("they are of the policy %s, which has these limits but may match other requests; to use them, give its --config", name)
		}
	}
	return ""
}

// whyOthers finds a counter that no digest vouches for: one of a Collector that shows no limits, or of requests that the policy does not match.
func (r reader) whyOthers(l listing) string {
	showsLimits := map[model.LabelValue]bool{}
	for _, limit := range l.limits {
		if string(limit[promdata.PolicyLabel]) == r.Policy.Name {
			showsLimits[limit[model.InstanceLabel]] = true
		}
	}
	for _, counter := range l.counters {
		if !showsLimits[counter[model.InstanceLabel]] {
			return noLimits + " for the Collector " + strconv.Quote(string(counter[model.InstanceLabel]))
		}
		if name, value := r.unmatched(counter); name != "" {
			return fmt.Sprintf("some are of %s %q, which this policy does not match", name, value)
		}
	}
	return ""
}

// unmatched returns an attribute of the counter that the policy's match rejects. A label that is no dimension may be the Collector's own.
func (r reader) unmatched(counter model.LabelSet) (name, value string) {
	for _, name := range slices.Sorted(maps.Keys(r.Match)) {
		label, err := promdata.DimensionLabel(name)
		if err != nil || (name != selector.Model && !slices.Contains(r.dimensions, label)) {
			continue
		}
		value := valueOf(counter, label)
		if value != "" && !slices.ContainsFunc(r.Match[name], func(wanted string) bool { return selector.Clean(wanted) == value }) {
			return name, value
		}
	}
	return "", ""
}

// ownDigests tells, of each version of the policy that the Collectors ran, whether it has these criteria.
func (r reader) ownDigests(ctx context.Context, l listing) (own map[model.LabelValue]bool, err error) {
	name := model.LabelValue(r.Policy.Name)
	own = map[model.LabelValue]bool{r.digestAs(name, r.Policy.Target): true, r.digestAs(name, 0): true}
	if !slices.ContainsFunc(l.limits, func(s model.LabelSet) bool { return s[promdata.PolicyLabel] == name && !own[s[digestLabel]] }) {
		return own, nil
	}
	targets := map[model.SampleValue]bool{}
	err = r.eachPage(ctx, r.ofCollectors().Of(r.ofPolicy(targetMetric)...), len(l.limits), func(matrix model.Matrix) {
		for _, series := range matrix {
			for _, sample := range series.Values {
				targets[sample.Value] = true
			}
		}
	})
	for target := range targets {
		own[r.digestAs(name, float64(target))] = true
	}
	return own, err
}

// readPresence follows a limit's gauge, which each Collector reports with its digest whether or not requests come.
func (r reader) readPresence(ctx context.Context, l listing, own map[model.LabelValue]bool) (*presence, error) {
	p := r.newPresence()
	query := r.ofCollectors().Of(append(r.ofPolicy(limitMetric), labels.MustNewMatcher(labels.MatchNotEqual, digestLabel, ""))...)
	return p, r.eachPage(ctx, query, len(l.limits), func(matrix model.Matrix) { p.take(matrix, own) })
}
