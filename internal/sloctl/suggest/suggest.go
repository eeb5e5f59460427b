// Package suggest finds the tightest limits that a period would have met, and writes them as a Collector's configuration.
//
// It reads the input once with no limits, and fits them to that. A limit also decides which requests are overdue, which
// clients were driven away and when an engine is stalled. So it reads the input again, and keeps what passes eval's own gate.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

const (
	// maxChecks allows for limits that are loosened once, and for a server whose data moves meanwhile.
	maxChecks = 3
	// surveyPrefix begins the names of the policies of the first reading, which the user never sees.
	surveyPrefix = "survey_"
)

// Reader judges the whole input by some policies, and passes on its warnings.
type Reader func(options eval.Options, warn func(string)) ([]*eval.Evaluation, error)

// Request says what to suggest for.
type Request struct {
	// Config has the settings, and groups by model.
	Config *config.Config
	Target float64
	Read   Reader
	Warn   func(string)
}

// Suggestion is for one model, as its engines or its clients saw it.
type Suggestion struct {
	// Subject names the model for people.
	Subject string
	// Policy is the suggestion, unless there is a Refusal.
	Policy  config.CompiledPolicy
	Refusal *Refusal

	side side
	// keys are the criteria to give limits for.
	keys []policy.Key
	// evaluations are those of the latest reading. A model has several if it is in several benchmark runs.
	evaluations []*eval.Evaluation
}

// Limits returns at least one suggestion, the busiest model's first.
func Limits(r Request) ([]*Suggestion, error) {
	surveyed, err := r.read([]config.CompiledPolicy{engineSide.survey(), clientSide.survey()}, func(warning string) {
		if !strings.Contains(warning, surveyPrefix) {
			r.Warn(warning)
		}
	})
	if err != nil {
		return nil, err
	}
	all := subjectsOf(surveyed, r.Target)
	for _, s := range all {
		r.fit(s)
	}
	if hasOverflow(surveyed) {
		all = append(all, tooManyModels(r.Config.CardinalityLimit))
	}
	kept := Suggested(all)
	for _, s := range kept[min(len(kept), selector.MaxPolicies):] {
		s.Refusal = &Refusal{
			Why:    fmt.Sprintf("A Collector takes at most %d policies, and the other models are busier.", selector.MaxPolicies),
			Advice: "Run again on this model's files, or with a --selector for it.",
		}
	}
	for check, settled := 1, false; !settled && len(Suggested(all)) > 0; check++ {
		if settled, err = r.check(Suggested(all), check < maxChecks); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Suggested returns those that have limits.
func Suggested(all []*Suggestion) []*Suggestion {
	return slices.DeleteFunc(slices.Clone(all), func(s *Suggestion) bool { return s.Refusal != nil })
}

func (r Request) read(policies []config.CompiledPolicy, warn func(string)) ([]*eval.Evaluation, error) {
	sources := slices.Repeat([]string{"config"}, len(policies))
	return r.Read(eval.Options{Config: r.Config, Policies: policies, Sources: sources, KeepShapes: true}, warn)
}

// check gates the suggestions as eval would. One that does not pass is fitted again to what its limits showed, or refused.
func (r Request) check(suggestions []*Suggestion, mayLoosen bool) (settled bool, err error) {
	var policies []config.CompiledPolicy
	for _, s := range suggestions {
		policies = append(policies, s.Policy)
	}
	evaluations, err := r.read(policies, func(string) {})
	if err != nil {
		return false, err
	}
	settled = true
	for _, s := range suggestions {
		s.evaluations = slices.DeleteFunc(slices.Clone(evaluations), func(e *eval.Evaluation) bool { return e.Policy != s.Policy.Policy })
		failing := slices.IndexFunc(s.evaluations, func(e *eval.Evaluation) bool { return e.Gate() != assess.Passed })
		if failing < 0 {
			continue
		}
		if mayLoosen {
			r.fit(s)
		} else {
			s.Refusal = r.whyNot(s.evaluations[failing])
		}
		if s.Refusal == nil {
			settled = false
		} else { // Which requests were late depends on the limits, so the reason names them.
			s.Refusal.Why = fmt.Sprintf("The requests that finished would allow %s, but the period does not pass with that. %s", s.limitsInWords(), s.Refusal.Why)
		}
	}
	return settled, nil
}
