// Package view has what the status page and sloctl's reports show alike: sentences, terms and tables.
package view

import "github.com/otelcol-slo/otelcol-slo/internal/assess"

// Tone is the colour of a verdict, as a class of the pages' style.
type Tone string

// Words always carry the verdict too, for readers who cannot tell the colours apart.
const (
	Plain Tone = ""
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// ToneOf colours how a target fared.
func ToneOf(g assess.Gate) Tone {
	return [...]Tone{assess.NoTarget: Plain, assess.Passed: Good, assess.Undecided: Warn, assess.Failed: Bad}[g]
}

// Heading opens a report, as a page and as text.
type Heading struct {
	// Kind names the page, such as "SLO report".
	Kind string
	// Answer is one plain sentence for the whole input.
	Answer string
	Tone   Tone
	// Next has the few sentences to read next, such as the worst group.
	Next []string
	// Facts name the input, the limits and the period.
	Facts []Fact
}

// Fact is a labelled line. One with no value is not shown.
type Fact struct{ Label, Value string }
