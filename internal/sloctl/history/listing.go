package history

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// maxPattern keeps a query within the 16 KB that VictoriaMetrics allows.
const maxPattern = 12_000

// listing is the series that a server has of engines and gateways, and of the servers around them, in some stretch of time.
type listing struct {
	names           map[string]meaning
	jobs, instances map[string]bool
	// series counts all, and pulseSeries those that are read scrape by scrape in any period.
	series, pulseSeries int
}

func (r *reader) list(ctx context.Context, s stretch) (listing, error) {
	l := listing{names: map[string]meaning{}, jobs: map[string]bool{}, instances: map[string]bool{}}
	ask := func(selector string) ([]model.LabelSet, error) {
		return r.Server.Series(ctx, []string{selector}, s.from.Time(), s.to.Time())
	}
	ofEngines, err := ask(r.Server.Selector.Of(matching(model.MetricNameLabel, r.Sources.EnginePattern())))
	if err != nil || len(ofEngines) == 0 {
		return l, err
	}
	for _, series := range ofEngines {
		l.jobs[string(series[model.JobLabel])] = true
		l.instances[string(series[model.InstanceLabel])] = true
	}
	ofServers, err := ask(l.ofTargets(source.ServerPattern()))
	if err != nil {
		return l, err
	}
	perName := map[string]int{}
	for _, series := range slices.Concat(ofEngines, ofServers) {
		perName[string(series[model.MetricNameLabel])]++
	}
	for _, name := range slices.Sorted(maps.Keys(perName)) {
		m, isRead := meaningOf(name, r.Sources)
		if !isRead {
			if r.Sources.Metric(name) != nil && perName[name+"_bucket"] == 0 {
				r.LeftOut(fmt.Sprintf("%s: %s is a native histogram, which is not read; scrape its classic buckets too", r.Server, name))
			}
			continue
		}
		l.names[name] = m
		if l.series += perName[name]; isPulse(m) {
			l.pulseSeries += perName[name]
		}
	}
	return l, nil
}

func anyMeaning(meaning) bool { return true }

// selectors ask for the series that are wanted. The user's is only for the engines', as a server's series lack their labels.
func (l listing) selectors(users promapi.Selector, wanted func(meaning) bool) (selectors []string) {
	ofEngines, ofServers := map[string]bool{}, map[string]bool{}
	for name, m := range l.names {
		if wanted(m) && m.ofServer() {
			ofServers[name] = true
		} else if wanted(m) {
			ofEngines[name] = true
		}
	}
	if len(ofEngines) > 0 {
		selectors = append(selectors, users.Of(matching(model.MetricNameLabel, anyOf(ofEngines))))
	}
	if len(ofServers) > 0 {
		selectors = append(selectors, l.ofTargets(anyOf(ofServers)))
	}
	return selectors
}

// ofTargets selects series that other programs have too. It may take some of theirs, which are left out later.
func (l listing) ofTargets(names string) string {
	matchers := []*labels.Matcher{matching(model.MetricNameLabel, names)}
	for _, m := range []*labels.Matcher{matching(model.JobLabel, anyOf(l.jobs)), matching(model.InstanceLabel, anyOf(l.instances))} {
		if len(m.Value) <= maxPattern {
			matchers = append(matchers, m)
		}
	}
	return promapi.Selector{}.Of(matchers...)
}

// matching makes a matcher to print in a query. Its pattern is not compiled, so it cannot match here.
func matching(label, pattern string) *labels.Matcher {
	return &labels.Matcher{Type: labels.MatchRegexp, Name: label, Value: pattern}
}

func anyOf(texts map[string]bool) string {
	var quoted []string
	for _, text := range slices.Sorted(maps.Keys(texts)) {
		quoted = append(quoted, regexp.QuoteMeta(text))
	}
	return strings.Join(quoted, "|")
}
