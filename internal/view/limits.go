package view

import (
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

var measures = map[string]string{
	"ttft": "the time to the first token", "tpot": "the time for each further token", "itl": "the gap between two tokens",
	"e2e": "the time to the whole answer", "queue": "the time in the queue",
}

// Measure says what a criterion limits, in plain words.
func Measure(key policy.Key) string {
	side, metric, _ := strings.Cut(key.String(), ".")
	words, known := measures[metric]
	switch {
	case !known:
		return key.String()
	case side == "client":
		return words + " at the client"
	default:
		return words
	}
}

// Limits says what a policy asks of a request.
func Limits(p *policy.Policy) string {
	limits := make([]string, len(p.Criteria))
	for i, c := range p.Criteria {
		name := Measure(c.Key)
		if _, metric, _ := strings.Cut(c.Key.String(), "."); Explain(metric) != "" {
			name = strings.ToUpper(metric) + " (" + name + ")"
		}
		limits[i] = name + " at most " + numbers.Limit(c.MaxMS, c.PerInputTokenMS, c.PerOutputTokenMS)
	}
	return strings.Join(limits, "; ")
}
