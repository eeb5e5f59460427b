package promrules

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func groupsOf(t *testing.T, config string, options Options) []group {
	collector, err := collectorconfig.Read(t.Context(), fixture.Write(t, "collector.yaml", config))
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, Write(&text, collector, options))
	var file ruleFile
	require.NoError(t, yaml.Unmarshal([]byte(text.String()), &file))
	return file.Groups
}

// largestPolicies has a target on every criterion in one policy, and on every server criterion in another.
func largestPolicies() string {
	var all, server string
	for key := range policy.NumKeys {
		criterion := fmt.Sprintf("%s: {max: 1s, attainment_target: 0.9}, ", key)
		if all += criterion; policy.ServerKeys.Has(key) {
			server += criterion
		}
	}
	return fmt.Sprintf("processors: {slo: {policies: [{name: all, attainment_target: 0.9, criteria: {%s}}, {name: server, attainment_target: 0.9, criteria: {%s}}]}}", all, server)
}

func TestGroupsFitMimirAndReadNothingLate(t *testing.T) {
	var names []string
	for _, g := range groupsOf(t, largestPolicies(), Options{}) {
		assert.LessOrEqual(t, len(g.Rules), 20, g.Name)
		assert.NotContains(t, names, g.Name)
		names = append(names, g.Name)
		recorded := []string{missShare + "3d", judged + "3d"} // Two minutes are nothing to these.
		for _, r := range g.Rules {
			assert.Subset(t, recorded, regexp.MustCompile(`slo:[\w:]+`).FindAllString(r.Expr, -1), g.Name)
			recorded = append(recorded, r.Record)
		}
	}
	assert.Subset(t, names, []string{"slo:all", "slo_long:all", "slo_long_2:all", "slo:server", "slo_long:server"})
}

func alertsOf(groups []group) map[string][]rule {
	alerts := map[string][]rule{}
	for _, g := range groups {
		for _, r := range g.Rules {
			alerts[r.Alert] = append(alerts[r.Alert], r)
		}
	}
	delete(alerts, "")
	return alerts
}

func TestEveryAlertLinksToItsSectionOfTheRunbook(t *testing.T) {
	runbook, err := os.ReadFile(fixture.Path(t, "docs/runbook.md"))
	require.NoError(t, err)
	alerts := alertsOf(groupsOf(t, largestPolicies(), Options{Runbook: "https://wiki.example/slo"}))
	assert.Len(t, alerts, strings.Count(string(runbook), "\n## "))
	for name, rules := range alerts {
		assert.Contains(t, string(runbook), "\n## "+name+"\n")
		assert.Equal(t, "https://wiki.example/slo#"+strings.ToLower(name), rules[0].Annotations["runbook_url"])
	}
}

func TestHealthAlertsAreWrittenOnceByTheDimensionsOfEveryComponent(t *testing.T) {
	outage := alertsOf(groupsOf(t, `processors:
  slo: {policies: [{name: a, criteria: {server.e2e: 1s}}, {name: b, criteria: {server.e2e: 2s}}]}
  slo/zones: {dimensions: [zone], policies: [{name: c, criteria: {server.e2e: 1s}}]}`, Options{}))["SLOOutage"]
	require.Len(t, outage, 1)
	assert.Contains(t, outage[0].Expr, "by (gen_ai_request_model, otel_metric_overflow, zone)")
}
