package simulation

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// limits gives a policy's criteria by their keys.
func limits(p fleetsim.Policy) map[string]time.Duration {
	all := map[string]time.Duration{"server.ttft": p.TTFT, "server.tpot": p.TPOT, "server.e2e": p.E2E}
	maps.DeleteFunc(all, func(_ string, limit time.Duration) bool { return limit == 0 })
	return all
}

// scopes lists what has a truth of its own: all models together, and each one.
func scopes(s fleetsim.Scenario) []string {
	names := []string{allModels}
	for _, model := range s.Models {
		names = append(names, model.Name)
	}
	return names
}

func hasFault(s fleetsim.Scenario, kinds ...fleetsim.Kind) bool {
	return slices.ContainsFunc(s.Faults, func(f fleetsim.Fault) bool { return slices.Contains(kinds, f.Kind) })
}

func splitsPrefill(s fleetsim.Scenario) bool {
	return slices.ContainsFunc(s.Models, func(m fleetsim.Model) bool { return m.PrefillReplicas > 0 })
}

// story names the first thing that happens in a scenario, for a summary.
func story(s fleetsim.Scenario) string {
	var words []string
	switch {
	case s.Errors != fleetsim.Errors{}:
		words = append(words, "errors")
	case len(s.Faults) > 0:
		words = append(words, string(s.Faults[0].Kind))
	default:
		words = append(words, "no fault")
	}
	if splitsPrefill(s) {
		words = append(words, "separate prefill")
	}
	return strings.Join(words, " with ")
}
