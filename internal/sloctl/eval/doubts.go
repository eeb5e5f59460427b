package eval

import (
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// reconcile counts as finished the few spans that ended after the last scrape, and warns of a wider mismatch.
// It returns why the two cannot pass a gate together, or "".
func (e *evaluator) reconcile(evaluation *Evaluation) (mismatch string) {
	counts, spans := evaluation.Engines, evaluation.Requests
	switch extra := spans.Total() - counts.Ended(); {
	case extra > assess.CoverageSlack*counts.Ended():
		mismatch = "the scrapes miss much of the run"
	case extra > 0:
		counts.AddResults([tally.NumResults]float64{tally.Finished: extra}, false)
	default:
		mismatch = evaluation.Evidence().SpanShortfall()
	}
	if mismatch != "" {
		e.warn(e.About(evaluation.Policy, fmt.Sprintf("there are %.0f spans, but the scrapes show %.0f finished requests, so offered attainment is at best an estimate",
			spans.Total(), counts.Ended())))
	}
	return mismatch
}

// noteMaybeLost charges a policy with the requests that its scrapes leave open. If it
// takes no engine at all, any request that an engine lost may have been one of its own.
func (e *evaluator) noteMaybeLost(i int, scraped float64) {
	takesNone, own := !e.engines.isTakenBy(i), e.evaluationsOf(i)
	var count float64
	for policies, loss := range e.engines.losses {
		if takesNone {
			count += loss.lost + loss.unexplained
		} else if policies&selector.Only(i) != 0 {
			count += loss.unexplained
		}
	}
	if !takesNone { // Spans beyond the scrapes' count ended after the last one, and explain as many.
		count -= max(0, totalRequests(own)-scraped)
	}
	if count <= 0 {
		return
	}
	if len(own) == 0 { // Nothing finished, which must not hide what was lost.
		own = append(own, e.evaluation(evaluationKey{policy: e.Policies[i].Policy}))
	}
	why := "the last scrape lacks the TTFT or e2e histogram, or the running or waiting gauge"
	if takesNone {
		why = "the policy's match or conditions select none of the scrapes"
	}
	e.warn(e.About(e.Policies[i].Policy, fmt.Sprintf("up to %.0f requests that left no span are not counted, since %s", count, why)))
	for _, evaluation := range own {
		evaluation.MaybeLost = count
	}
}

// noteDoubts gives a policy the reasons why its counts may be too low by an unknown amount.
// If it takes no engine at all, the trouble of any engine may have been its own.
func (e *evaluator) noteDoubts(i int) {
	takesNone := !e.engines.isTakenBy(i)
	var doubts []string
	for doubt := range tally.NumDoubts {
		if takesNone && e.engines.doubted[doubt] && !doubt.OfGateway() {
			doubts = append(doubts, doubt.String())
		}
	}
	var outage float64
	for _, seconds := range e.engines.outageSeconds {
		outage = max(outage, seconds)
	}
	if takesNone && outage > 0 {
		doubts = append(doubts, fmt.Sprintf("an outage of %.0f s is not counted, since the policy's match or conditions select none of the scrapes", outage))
	}
	if !takesNone && len(e.engines.groups[i]) == 0 {
		doubts = append(doubts, "the scrapes do not cover the period")
	}
	doubts = append(doubts, e.engines.textDoubts...)
	if len(doubts) > 0 && len(e.evaluationsOf(i)) == 0 { // Nothing finished, which must not hide why.
		e.evaluation(evaluationKey{policy: e.Policies[i].Policy})
	}
	for _, evaluation := range e.evaluationsOf(i) {
		if evaluation.Population == Offered {
			continue // A client's spans do not depend on the scrapes.
		}
		if evaluation.Doubts = doubts; evaluation.Population == EngineMetrics {
			evaluation.roles = e.engines.roles
			evaluation.checkHistograms()
		} else if evaluation.AllGroups != nil {
			evaluation.AllGroups.Doubts = doubts
		}
	}
}

// checkHistograms doubts a histogram that is of other requests than those that finished, as when only some servers have it.
func (e *Evaluation) checkHistograms() {
	counts := e.Engines
	e.histogramDoubts = nil
	for i, c := range e.Policy.Criteria {
		observed := counts.Observed(i)
		finished := counts.With(tally.Finished)
		switch {
		case observed == 0:
			e.OnlyGaps = e.OnlyGaps || (c.Key == policy.ServerTPOT && e.roles[source.ITL] && !e.roles[source.TPOT])
		case c.Key == policy.ServerITL:
		case counts.Offered() == 0, observed < (1-assess.CoverageSlack)*finished:
			why := fmt.Sprintf("the histogram of %s has %.0f requests, but the engines count %.0f as finished", c.Key, observed, finished)
			e.histogramDoubts = append(e.histogramDoubts, why)
		}
	}
}

// warnOfTroubles tells of each doubt, and of what is wrong with the engines.
func (e *evaluator) warnOfTroubles() {
	for _, evaluation := range e.evaluations {
		evidence := evaluation.Evidence()
		for _, why := range slices.Concat(evidence.Troubles(), evidence.Doubts()) {
			e.warnOnce(evaluation.Policy, why)
		}
	}
}
