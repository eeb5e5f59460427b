package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// side is where latencies are measured. One side's never stand in for the other's.
type side struct {
	ttft, tpot, e2e policy.Key
	isClient        bool
}

var (
	engineSide = side{policy.ServerTTFT, policy.ServerTPOT, policy.ServerE2E, false}
	clientSide = side{policy.ClientTTFT, policy.ClientTPOT, policy.ClientE2E, true}
)

// survey is a policy that gathers the side's latencies, and that no request is too slow for.
func (s side) survey() config.CompiledPolicy {
	name, keys := "engines", []policy.Key{s.e2e, policy.ServerITL, s.tpot, s.ttft}
	if s.isClient {
		name, keys = "clients", []policy.Key{s.e2e, s.tpot, s.ttft}
	}
	p := &policy.Policy{Name: surveyPrefix + name}
	for _, key := range keys {
		p.Criteria = append(p.Criteria, policy.Criterion{Key: key, MaxMS: eval.TopLimitMS})
	}
	return config.CompiledPolicy{Policy: p}
}

// measurable returns TTFT and TPOT, which say little about a request's length. The whole time stands in for one that is not measured.
func (s side) measurable(evaluations []*eval.Evaluation, target float64) []policy.Key {
	keys := slices.DeleteFunc([]policy.Key{s.ttft, s.tpot, s.e2e}, func(key policy.Key) bool {
		return slices.ContainsFunc(evaluations, func(e *eval.Evaluation) bool { return !e.Measures(key, target) })
	})
	return keys[:min(len(keys), 2)]
}

// subjectsOf makes a suggestion with no limits yet for each model on each side.
func subjectsOf(surveyed []*eval.Evaluation, target float64) []*Suggestion {
	engines, clients := engineSide.subjects(surveyed, target), clientSide.subjects(surveyed, target)
	// A benchmark's artifact shows every request to the engines' side too, though it may have none of their latencies.
	if len(clients) > 0 {
		engines = slices.DeleteFunc(engines, func(s *Suggestion) bool { return len(s.keys) == 0 && s.evaluations[0].Run != "" })
	}
	all := slices.Concat(engines, clients)
	if len(all) == 0 {
		return []*Suggestion{{Subject: "the input", side: engineSide, evaluations: surveyed[:1]}}
	}
	nameApart(all)
	slices.SortStableFunc(all, func(a, b *Suggestion) int { return cmp.Compare(b.requests(), a.requests()) })
	return all
}

func (s side) subjects(surveyed []*eval.Evaluation, target float64) (all []*Suggestion) {
	byModel := map[string][]*eval.Evaluation{}
	for _, e := range surveyed {
		if e.Policy.CountsClients() == s.isClient && !e.Overflow && (e.Requests.Total() > 0 || e.Engines != nil) {
			byModel[modelOf(e)] = append(byModel[modelOf(e)], e)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		evaluations := byModel[model]
		made := &Suggestion{Subject: fmt.Sprintf("model %q", model), side: s, keys: s.measurable(evaluations, target), evaluations: evaluations}
		made.Policy.Policy = &policy.Policy{Name: s.nameFor(model), Target: target}
		// Where the spans do not name the one model as the scrapes do, a match would lose the requests that only scrapes show.
		if len(byModel) > 1 || hasOverflow(surveyed) || (model != "" && !evaluations[0].PooledEngines) {
			made.Policy.Match = selector.Match{selector.Model: {model}}
		}
		if model == "" {
			made.Subject = "the requests that name no model"
		}
		if s.isClient {
			made.Subject += ", at the client"
		}
		all = append(all, made)
	}
	return all
}

func hasOverflow(surveyed []*eval.Evaluation) bool {
	return slices.ContainsFunc(surveyed, func(e *eval.Evaluation) bool { return e.Overflow })
}

// tooManyModels stands for those that were merged into the overflow group.
func tooManyModels(limit int) *Suggestion {
	return &Suggestion{
		Subject: fmt.Sprintf("the models past the first %d", limit),
		Refusal: &Refusal{Why: "There are too many models to tell apart.", Advice: "Run again on fewer models' files, or with a --selector."},
	}
}

func modelOf(e *eval.Evaluation) string {
	if len(e.Group) == 0 {
		return ""
	}
	return e.Group[0][1]
}

func (s *Suggestion) requests() (count float64) {
	for _, e := range s.evaluations {
		count += e.Counted()
	}
	return count
}

// maxStem leaves room in a policy's name, of 64 characters, for what is added to it.
const maxStem = 44

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// nameFor makes a policy's name of a model's, without its owner or folder.
func (s side) nameFor(model string) string {
	model = strings.TrimRight(model, "/")
	stem := notInNames.ReplaceAllString(strings.ToLower(model[strings.LastIndex(model, "/")+1:]), "_")
	stem = strings.Trim(stem[:min(len(stem), maxStem)], "_")
	if stem == "" || stem[0] < 'a' {
		stem = strings.TrimSuffix("model_"+stem, "_")
	}
	if s.isClient {
		return stem + "_client"
	}
	return stem
}

// nameApart numbers the policies whose names are taken.
func nameApart(all []*Suggestion) {
	taken := map[string]bool{}
	for _, s := range all {
		for stem, n := s.Policy.Name, 2; taken[s.Policy.Name]; n++ {
			s.Policy.Name = fmt.Sprintf("%s_%d", stem, n)
		}
		taken[s.Policy.Name] = true
	}
}
