package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// result is what is kept of one seed.
type result struct {
	scenario fleetsim.Scenario
	class    class
	doubt    doubt
	// blindSpots are those that hid a miss, live or in files.
	blindSpots []string
	requests   float64
	unseen     float64
	broken     []string
	report     string
}

func (j *judgement) result() result {
	t := truthOf(j.run, statusView, allModels)
	r := result{scenario: j.run.Scenario, class: t.class(), doubt: t.doubt(), requests: float64(len(t.requests)), report: j.String()}
	for _, request := range t.requests {
		if isMiss(request) && request.BlindSpotInFiles != fleetsim.Visible {
			r.unseen++
			r.blindSpots = append(r.blindSpots, string(request.BlindSpotInFiles))
		}
	}
	for _, v := range j.violations {
		r.broken = append(r.broken, v.invariant)
	}
	r.blindSpots = distinct(r.blindSpots)
	r.broken = distinct(r.broken)
	return r
}

func distinct(words []string) []string {
	return slices.Clone(slices.Compact(slices.Sorted(slices.Values(words))))
}

// String gives the scenario, the truth, what each view said, and what is wrong with that.
func (j *judgement) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v\nincidents %+v\n", j.run.Scenario, j.run.Incidents)
	for _, model := range j.run.Scenario.Models {
		live, inFiles := truthOf(j.run, statusView, model.Name).String(), truthOf(j.run, evalView, model.Name).String()
		fmt.Fprintf(&text, "truth of %s: %s\n", model.Name, live)
		if inFiles != live {
			fmt.Fprintf(&text, "  in files: %s\n", inFiles)
		}
	}
	for _, r := range j.said.readings {
		fmt.Fprintln(&text, r)
	}
	fmt.Fprintf(&text, "first failing %s\n", cmp.Or(j.said.firstAlarm, "never"))
	if j.said.askedEval {
		fmt.Fprintf(&text, "%s: exit %d\n%s", strings.Join(evalArguments(j.run.Scenario), " "), j.said.exitCode, j.said.evalMessages)
	}
	for _, v := range j.violations {
		fmt.Fprintf(&text, "BROKEN %s: %s\n", v.invariant, v.detail)
	}
	return text.String()
}

// census counts seeds by some name.
type census map[string]int

// String lists the commonest first.
func (c census) String() string { return c.join(", ") }

func (c census) join(separator string) string {
	var parts []string
	for _, name := range slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(c[b]-c[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf("%d %s", c[name], name))
	}
	return strings.Join(parts, separator)
}

// coverage says what the seeds asked of the product, and what they excused.
func coverage(results []result) string {
	classes, doubts, blindSpots := census{}, census{}, census{}
	var requests, unseen float64
	for _, r := range results {
		classes[string(r.class)]++
		if r.class == healthy {
			doubts[string(r.doubt)]++
		}
		for _, spot := range r.blindSpots {
			blindSpots[spot]++
		}
		requests += r.requests
		unseen += r.unseen
	}
	return fmt.Sprintf("%d seeds: %s\nof the healthy:\n  %s\n%.0f of %.0f requests are misses in blind spots; seeds with each:\n  %s",
		len(results), classes.join("; "), doubts.join("\n  "), unseen, requests, blindSpots.join("\n  "))
}

// failures groups the failing seeds by invariant, and each invariant's by dialect and by story.
func failures(failed []result) string {
	byInvariant := map[string][]fleetsim.Scenario{}
	for _, r := range failed {
		for _, invariant := range r.broken {
			byInvariant[invariant] = append(byInvariant[invariant], r.scenario)
		}
	}
	var text strings.Builder
	for _, invariant := range slices.Sorted(maps.Keys(byInvariant)) {
		dialects, stories := census{}, census{}
		var seeds []uint64
		for _, s := range byInvariant[invariant] {
			dialects[string(s.Dialect)]++
			stories[story(s)]++
			seeds = append(seeds, s.Seed)
		}
		fmt.Fprintf(&text, "%s: broken in %d, first in %v\n  %v\n  %v\n", invariant, len(seeds), seeds[:min(len(seeds), 12)], dialects, stories)
	}
	return text.String()
}
