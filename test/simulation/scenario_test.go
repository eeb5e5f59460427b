package simulation

import (
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// scopes lists what has a truth of its own: all models together, and each one.
func scopes(s fleetsim.Scenario) []string {
	names := []string{allModels}
	for _, model := range s.Models {
		names = append(names, model.Name)
	}
	return names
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
	if s.SplitsPrefill() {
		words = append(words, "separate prefill")
	}
	return strings.Join(words, " with ")
}
