package integration

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/util/teststorage"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

const (
	// evaluationLag puts each evaluation at the worst time: just before the next scrape.
	evaluationLag = prometheusInterval - 100*time.Millisecond
	modelLabel    = "gen_ai_request_model"
)

var historyStart = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// alert is one that fires.
type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func (a alert) name() string { return a.Labels["alertname"] }

// step is what fires after one evaluation of the rules.
type step struct {
	at     time.Duration
	firing []alert
}

// history is what Prometheus's own rule engine made of some scrapes.
type history struct {
	t     *testing.T
	run   rules.QueryFunc
	steps []step
}

// load gives an empty history, its storage, and the groups of a file in their order.
func load(t *testing.T, rulesFile string) (history, *teststorage.TestStorage, []*rules.Group) {
	storage := teststorage.New(t)
	engine := promql.NewEngine(promql.EngineOpts{
		MaxSamples: 50_000_000, Timeout: time.Minute, EnableAtModifier: true, EnableNegativeOffset: true,
		NoStepSubqueryIntervalFn: func(int64) int64 { return prometheusInterval.Milliseconds() },
	})
	h := history{t: t, run: rules.EngineQueryFunc(engine, storage)}
	manager := rules.NewManager(&rules.ManagerOptions{
		QueryFunc: h.run, Appendable: storage, Queryable: storage, Context: t.Context(), Logger: promslog.NewNopLogger(),
		NotifyFunc: func(context.Context, string, ...*rules.Alert) {},
	})
	loaded, errs := manager.LoadGroups(prometheusInterval, labels.EmptyLabels(), "", nil, false, rulesFile)
	require.Empty(t, errs)
	groups := inFileOrder(t, rulesFile, slices.Collect(maps.Values(loaded)))
	for _, group := range groups {
		for _, rule := range group.AlertingRules() {
			rule.SetRestored(true) // Or it would write no ALERTS series, which rules may read.
		}
	}

	return h, storage, groups
}

// evaluate takes the groups last to first, since Prometheus promises no order among them.
func evaluate(t *testing.T, rulesFile string, rounds []scrapeRound) history {
	h, storage, groups := load(t, rulesFile)
	slices.Reverse(groups)
	var previous scrapeRound
	for i, round := range rounds {
		appender := storage.Appender(t.Context())
		write := func(series labels.Labels, number float64) {
			_, err := appender.Append(0, series, historyStart.Add(round.at).UnixMilli(), number)
			require.NoError(t, err)
		}
		for _, s := range round.series {
			write(s.labels, s.value)
		}
		for text, s := range previous.series {
			if _, found := round.series[text]; !found {
				write(s.labels, math.Float64frombits(value.StaleNaN))
			}
		}
		require.NoError(t, appender.Commit())
		previous = round

		now := step{at: round.at + evaluationLag}
		for _, group := range groups {
			if (time.Duration(i)*prometheusInterval)%group.Interval() == 0 {
				group.Eval(t.Context(), historyStart.Add(now.at))
			}
			now.firing = append(now.firing, firingIn(t, group)...)
		}
		h.steps = append(h.steps, now)
	}
	return h
}

func inFileOrder(t *testing.T, rulesFile string, groups []*rules.Group) []*rules.Group {
	var file struct{ Groups []struct{ Name string } }
	text, err := os.ReadFile(rulesFile)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &file))
	place := map[string]int{}
	for i, group := range file.Groups {
		place[group.Name] = i
	}
	slices.SortFunc(groups, func(a, b *rules.Group) int { return cmp.Compare(place[a.Name()], place[b.Name()]) })
	return groups
}

func firingIn(t *testing.T, group *rules.Group) (firing []alert) {
	for _, rule := range group.Rules() {
		require.NoError(t, rule.LastError(), rule.Name())
	}
	for _, rule := range group.AlertingRules() {
		for _, active := range rule.ActiveAlerts() {
			if active.State == rules.StateFiring {
				firing = append(firing, alert{active.Labels.Map(), active.Annotations.Map()})
			}
		}
	}
	return firing
}

func (h history) end() time.Duration { return h.steps[len(h.steps)-1].at }

func (h history) query(expr string, at time.Duration) promql.Vector {
	result, err := h.run(h.t.Context(), expr, historyStart.Add(at))
	require.NoError(h.t, err, expr)
	return result
}

// firedBy names the alerts of one severity that have fired by a time.
func (h history) firedBy(at time.Duration, severity string) (names []string) {
	for _, s := range h.steps {
		for _, a := range s.firing {
			if s.at <= at && a.Labels["severity"] == severity && !slices.Contains(names, a.name()) {
				names = append(names, a.name())
			}
		}
	}
	return names
}

// String lists each change in the pages that fire.
func (h history) String() string {
	var text strings.Builder
	var before []string
	for _, s := range h.steps {
		var pages []string
		for _, a := range s.firing {
			if a.Labels["severity"] == "page" {
				pages = append(pages, a.name()+"/"+a.Labels[modelLabel])
			}
		}
		slices.Sort(pages)
		if !slices.Equal(before, pages) {
			fmt.Fprintf(&text, "%v: %v\n", s.at.Round(time.Second), pages)
		}
		before = pages
	}
	return text.String()
}
