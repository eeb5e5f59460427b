package eval

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// fewestPrefills is how many answers of one token it takes to rule out chance.
const fewestPrefills = 20

// output is what one engine made in the period.
type output struct{ requests, promptTokens, outputTokens float64 }

func (o output) seemsToOnlyPrefill() bool {
	return o.requests >= fewestPrefills && math.Abs(o.outputTokens-o.requests) <= assess.CoverageSlack*o.requests
}

// outputs are those of the engines that --prefill does not select, by group and name.
type outputs map[tally.GroupID]map[string]output

func (all outputs) add(id tally.GroupID, w engines.Work) {
	if all[id] == nil {
		all[id] = map[string]output{}
	}
	o, known := all[id][w.Name]
	if w.Prefill || (!known && len(all[id]) == scrape.MaxReporters) {
		return
	}
	o.requests += w.Gained(source.E2E)
	o.promptTokens += w.Gained(source.PromptTokens)
	o.outputTokens += w.Gained(source.GeneratedTokens)
	all[id][w.Name] = o
}

// prefillEngines returns those that made one token for each request, while their peers made whole answers.
// Both legs count a request's prompt, which tells them from a spare replica that only answers probes.
func (all outputs) prefillEngines(id tally.GroupID) (names []string) {
	var prefilled, decoded float64
	var hasDecoder bool
	for _, name := range slices.Sorted(maps.Keys(all[id])) {
		switch o := all[id][name]; {
		case o.seemsToOnlyPrefill():
			names = append(names, name)
			prefilled += o.promptTokens
		case o.outputTokens > 2*o.requests:
			hasDecoder = true
			decoded += o.promptTokens
		}
	}
	if !hasDecoder || prefilled < decoded/2 {
		return nil
	}
	return names
}

// noteSplitLegs marks the evaluations that count a request's prefill and its decode as two requests.
func (e *evaluator) noteSplitLegs() {
	for i := range e.intake.SplitLegs(offlineNow).All() {
		for _, evaluation := range e.evaluationsOf(i) {
			evaluation.markSplitLegs()
		}
	}
	bySpans := slices.ContainsFunc(e.evaluations, func(found *Evaluation) bool { return found.SplitLegs })
	for _, evaluation := range e.evaluations {
		for _, id := range evaluation.scraped {
			names := e.engines.outputs.prefillEngines(id)
			if len(names) == 0 {
				continue
			}
			if evaluation.markSplitLegs(); !bySpans { // The spans have had a warning of their own.
				e.warnOnce(evaluation.Policy, fmt.Sprintf("every request on %s made one token, so prefill and decode seem to run on separate engines, "+
					"and each request counts twice: select the prefill engines with --prefill, by a label or, for folders of scrapes, as service.instance.id=FOLDER", assess.Named(names)))
			}
		}
	}
}

func (e *Evaluation) markSplitLegs() {
	e.SplitLegs = true
	if e.AllGroups != nil {
		e.AllGroups.SplitLegs = true
	}
}
