package suggest

import (
	"maps"
	"slices"
	"sort"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// budgetParts is how finely the error budget is divided, to give each criterion the same part of it.
const budgetParts = 100

// limits are in milliseconds.
type limits map[policy.Key]float64

// fit gives a suggestion its limits, or its refusal.
func (r Request) fit(s *Suggestion) {
	if s.Refusal = r.refusal(s); s.Refusal != nil {
		return
	}
	fitted := s.evenLimits()
	// Limits move in steps, so one may leave slack for another. Tighten each until none could be a step lower.
	for _, key := range s.keys {
		trial := maps.Clone(fitted)
		fitted[key], _ = eval.Least(s.stepsUpTo(key, fitted[key]), func(ms float64) bool {
			trial[key] = ms
			return s.passes(trial)
		})
	}
	s.Policy.Policy = s.policyOf(fitted)
}

// evenLimits returns the tightest limits that pass while each criterion is allowed the same share of misses.
// Otherwise the first criterion would take the whole budget, and leave the next to cover the slowest request.
func (s *Suggestion) evenLimits() limits {
	withheld := func(parts int) limits {
		return s.limitsForShare(s.Policy.Target + (1-s.Policy.Target)*float64(parts)/budgetParts)
	}
	if parts := sort.Search(budgetParts+1, func(parts int) bool { return s.passes(withheld(parts)) }); parts <= budgetParts {
		return withheld(parts)
	}
	return s.loosest()
}

// limitsForShare returns the limits at which each criterion alone reaches a share, or else its loosest.
func (s *Suggestion) limitsForShare(share float64) limits {
	found := limits{}
	for key, loosest := range s.loosest() {
		for _, e := range s.evaluations {
			ms, reached := e.StepForShare(key, share)
			if !reached {
				ms = loosest
			}
			found[key] = max(found[key], ms)
		}
	}
	return found
}

func (s *Suggestion) loosest() limits {
	found := limits{}
	for _, key := range s.keys {
		found[key] = eval.TopLimitMS
		if steps := s.stepsUpTo(key, eval.TopLimitMS); len(steps) > 0 {
			found[key] = steps[len(steps)-1]
		}
	}
	return found
}

func (s *Suggestion) stepsUpTo(key policy.Key, most float64) (steps []float64) {
	for _, e := range s.evaluations {
		steps = append(steps, e.Steps(key)...)
	}
	slices.Sort(steps)
	return slices.DeleteFunc(slices.Compact(steps), func(ms float64) bool { return ms > most })
}

func (s *Suggestion) passes(l limits) bool {
	p := s.policyOf(l)
	return !slices.ContainsFunc(s.evaluations, func(e *eval.Evaluation) bool { return e.Under(p).Gate() != assess.Passed })
}

func (s *Suggestion) policyOf(l limits) *policy.Policy {
	p := &policy.Policy{Name: s.Policy.Name, Target: s.Policy.Target}
	for _, key := range slices.Sorted(maps.Keys(l)) {
		p.Criteria = append(p.Criteria, policy.Criterion{Key: key, MaxMS: l[key]})
	}
	return p
}
