package report

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/explain"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// whatMissesShare is empty if no request with a span missed.
func whatMissesShare(e *eval.Evaluation) []string {
	sentences := findingSentences(e)
	if len(sentences) > 0 && e.LostShare() > 0 {
		sentences = append(sentences, "Lost requests left no span, so they were not examined.")
	}
	return sentences
}

func findingSentences(e *eval.Evaluation) (sentences []string) {
	switch {
	case e.Requests.With(judge.Missed) == 0:
		return nil
	case e.Requests.With(judge.Met) == 0:
		return []string{"No request met the policy, so there is nothing to compare the misses with."}
	case e.TooLittleEvidence:
		return []string{"There is too little evidence to tell: too few misses, too few others, or too few bursts."}
	case len(e.Suspects) == 0:
		return []string{"No length, load or attribute stands out by more than chance explains."}
	}
	for _, s := range e.Suspects {
		sentences = append(sentences, suspectSentence(s))
	}
	return sentences
}

func suspectSentence(s explain.Suspect) string {
	tokens := numbers.Count(float64(s.AtLeast)) + " tokens or more"
	if s.Under > 0 {
		tokens = "under " + numbers.Count(float64(s.Under)) + " tokens"
	}
	trait := "had " + terminal.Text(selector.Clean(s.Attribute)+"="+selector.Clean(s.Value))
	switch s.Attribute {
	case selector.InputLength:
		trait = "had prompts of " + tokens
	case selector.OutputLength:
		trait = "had answers of " + tokens
	case explain.InFlight:
		trait = "arrived with " + numbers.Count(float64(s.AtLeast)) + " or more requests in the engine"
	case explain.MeanInFlight:
		trait = "ran beside an average of " + numbers.Count(float64(s.AtLeast)) + " or more requests"
	}
	return fmt.Sprintf("%s of the misses %s, against %s of the others.", numbers.RoughPercent(s.OfMisses), trait, numbers.RoughPercent(s.OfOthers))
}
