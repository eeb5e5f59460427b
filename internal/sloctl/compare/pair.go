package compare

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
)

// pair matches policies and groups. Where a side has several benchmark results, they must also have been sent the same load.
// File names often hold the time, so they only choose among results of one load, or among those that do not state theirs.
func pair(before, after []*eval.Evaluation) (comparisons []*Comparison) {
	isSweep := severalRuns(before) || severalRuns(after)
	subjectOf := func(e *eval.Evaluation) *eval.Evaluation {
		subject := &eval.Evaluation{Policy: e.Policy, Source: e.Source, Component: e.Component, Case: e.Case, Group: e.Group, Overflow: e.Overflow}
		if isSweep && e.Run != "" {
			subject.Run = filepath.Base(e.Run)
			subject.Load = e.Load
		}
		return subject
	}
	for _, e := range before {
		comparisons = append(comparisons, &Comparison{Policy: e.Policy, Old: e, subject: subjectOf(e)})
	}
	for _, keyOf := range []func(*eval.Evaluation) pairKey{keyWithName, keyWithLoad} {
		waiting := map[pairKey][]*Comparison{}
		for _, c := range comparisons {
			if key := keyOf(c.subject); c.New == nil {
				waiting[key] = append(waiting[key], c)
			}
		}
		var unpaired []*eval.Evaluation
		for _, e := range after {
			if key := keyOf(subjectOf(e)); len(waiting[key]) > 0 {
				waiting[key][0].New = e
				waiting[key] = waiting[key][1:]
			} else {
				unpaired = append(unpaired, e)
			}
		}
		after = unpaired
	}
	for _, e := range after {
		comparisons = append(comparisons, &Comparison{Policy: e.Policy, New: e, subject: subjectOf(e)})
	}
	return comparisons
}

type pairKey struct{ policy, digest, scope, load string }

func keyWithName(e *eval.Evaluation) pairKey {
	return pairKey{e.Policy.Name, e.Policy.Digest(), fmt.Sprintf("%q %q", report.Scope(e), e.Group), e.Load}
}

func keyWithLoad(e *eval.Evaluation) pairKey {
	unnamed := *e
	if e.Load != "" {
		unnamed.Run = ""
	}
	return keyWithName(&unnamed)
}

func severalRuns(evaluations []*eval.Evaluation) bool {
	var first string
	return slices.ContainsFunc(evaluations, func(e *eval.Evaluation) bool {
		first = cmp.Or(first, e.Run)
		return e.Run != "" && e.Run != first
	})
}
