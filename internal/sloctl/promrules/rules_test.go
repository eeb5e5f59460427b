package promrules

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func groupsOf(t *testing.T, o Options) []Group {
	groups, err := Groups(o)
	require.NoError(t, err)
	return groups
}

func rulesOf(t *testing.T, o Options) (rules []Rule) {
	for _, g := range groupsOf(t, o) {
		rules = append(rules, g.Rules...)
	}
	return rules
}

func read(t *testing.T, config string) *collectorconfig.Collector {
	collector, err := collectorconfig.Read(t.Context(), fixture.Write(t, "collector.yaml", config))
	require.NoError(t, err)
	return collector
}

func TestTheRulesAreSmall(t *testing.T) {
	var text strings.Builder
	groups := groupsOf(t, Options{Dimensions: []string{selector.Model}, MinRequests: 10, Traced: true, Runbook: DefaultRunbook})
	require.NoError(t, Write(&text, groups, false))
	assert.Less(t, text.Len(), 50<<10)
	for _, g := range groups {
		assert.LessOrEqual(t, len(g.Rules), 20, "Mimir's default limit, in %s", g.Name)
	}
}

func TestSixteenDimensionsFitUnlessTheirNamesAreLong(t *testing.T) {
	sixteen := func(format string) (o Options) {
		for i := range 16 {
			o.Dimensions = append(o.Dimensions, fmt.Sprintf(format, i))
		}
		return o
	}
	_, err := Groups(sixteen("k8s.namespace.%02d"))
	require.NoError(t, err)
	_, err = Groups(sixteen(strings.Repeat("a", 60) + "%d"))
	assert.ErrorContains(t, err, "use fewer or shorter dimensions")
}

func TestNoRuleWaitsForALaterOneOfItsGroup(t *testing.T) {
	for _, g := range groupsOf(t, Options{}) {
		for i, r := range g.Rules {
			for _, name := range regexp.MustCompile(`slo:[\w:]+`).FindAllString(r.Expr, -1) {
				first := slices.IndexFunc(g.Rules, func(other Rule) bool { return other.Record == name })
				assert.LessOrEqual(t, first, i, "%s%s reads %s", r.Record, r.Alert, name)
			}
		}
	}
}

func TestEveryAlertLinksToItsSectionOfTheRunbook(t *testing.T) {
	runbook, err := os.ReadFile(fixture.Path(t, "docs/runbook.md"))
	require.NoError(t, err)
	alerts := slices.DeleteFunc(rulesOf(t, Options{Runbook: "https://wiki.example/slo"}), func(r Rule) bool { return r.Alert == "" })
	assert.Len(t, alerts, strings.Count(string(runbook), "\n## "))
	for _, r := range alerts {
		assert.Contains(t, string(runbook), "\n## "+r.Alert+"\n")
		assert.Equal(t, "https://wiki.example/slo#"+strings.ToLower(r.Alert), r.Annotations["runbook_url"])
	}
}

func TestTheRulesDependOnTheDimensionsOfEveryComponentAndOnNoPolicy(t *testing.T) {
	options := Options{}.For(read(t, `processors:
  slo: {policies: [{name: a, criteria: {server.e2e: 1s}}, {name: b, attainment_target: 0.9, criteria: {client.e2e: 2s}}]}
  slo/zones: {dimensions: [zone], policies: [{name: c, criteria: {server.e2e: 1s}}]}`))
	assert.Equal(t, Options{Dimensions: []string{selector.Model, "zone"}, Traced: true}, options)
}

func TestWarningsNameWhatCanNeverFire(t *testing.T) {
	const whole = "attainment_target: 0.9, criteria: {server.e2e: 1s}"
	for _, c := range []struct{ policy, pipeline, want string }{
		{whole, "metrics", "^$"},
		{"criteria: {server.e2e: {max: 1s, attainment_target: 0.9}}", "metrics", "^$"},
		{"criteria: {server.e2e: 1s}", "metrics", "burn alerts can never fire"},
		{whole, "traces", "in no metrics pipeline.*SLOOutage"},
		{"attainment_target: 0.9, criteria: {client.e2e: 1s}", "metrics", "SLORequestsOverdue"},
	} {
		config := fmt.Sprintf("processors: {slo: {policies: [{name: p, %s}]}}\nservice: {pipelines: {%s: {processors: [slo]}}}", c.policy, c.pipeline)
		assert.Regexp(t, c.want, strings.Join(Warnings(read(t, config)), " "), config)
	}
}
