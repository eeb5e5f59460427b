package compare

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

const (
	none   = "-"
	legend = "The brackets hold 95% intervals. Those of the changes are wider, so that they all hold together.\n" +
		"Like for like is the change at equal load and lengths. Where it is given, the verdict rests on it."
)

var headings = []string{"figure", "verdict", "old", "new", "change", "like for like"}

// Text writes a short report for a terminal.
func Text(w io.Writer, comparisons []*Comparison) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(comparisons) > 1 {
		fmt.Fprintf(table, "Overall verdict: %s (%s)\n\n", Overall(comparisons).Verdict, countVerdicts(comparisons))
	}
	for _, c := range comparisons {
		fmt.Fprintf(table, "Policy %s\n  Verdict: %s\n", c.Title(), c.Verdict)
		for _, sentence := range c.sentences() {
			fmt.Fprintln(table, "  "+sentence)
		}
		if len(c.Figures) > 0 {
			fmt.Fprintln(table, "\n  "+strings.Join(headings, "\t"))
		}
		for _, f := range c.Figures {
			fmt.Fprintln(table, "  "+strings.Join(f.cells(), "\t"))
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, legend)
	return table.Flush()
}

// countVerdicts gives, for example, "1 worse, 3 same".
func countVerdicts(comparisons []*Comparison) string {
	counts := map[Verdict]int{}
	for _, c := range comparisons {
		counts[c.Verdict]++
	}
	var parts []string
	for verdict := Worse; verdict >= Same; verdict-- {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	return strings.Join(parts, ", ")
}

// movement is the reason for a verdict of worse or better.
func (f *Figure) movement() string {
	words := fmt.Sprintf("%s went from %s to %s", f.Name, f.format(f.Old.Value), f.format(f.New.Value))
	if f.LikeForLike != nil && f.Unit == Milliseconds {
		words += " (" + f.formatChange(f.LikeForLike.Value) + " like for like)"
	}
	return words
}

// sentences explain the verdict.
func (c *Comparison) sentences() (sentences []string) {
	for _, reason := range c.Reasons {
		sentences = append(sentences, terminal.Text(reason)+".")
	}
	if c.Verdict == Same {
		sentences = append(sentences, "No figure changed by more than both its noise and the tolerance.")
	}
	if c.Paired && len(c.Figures) > 1 {
		sentences = append(sentences, "Both runs had the same arrivals, so each request is compared with its twin.")
	}
	if c.Old != nil && c.New != nil && c.New.Population == eval.EngineFinished && c.Old.Engines == nil && c.New.Engines == nil {
		sentences = append(sentences, "Neither run has the engine's scrapes, so requests that left no span are not compared.")
	}
	return sentences
}

func (f *Figure) cells() []string {
	cells := []string{f.Name, f.Verdict.String(), none, none, none, none}
	for i, e := range []*Estimate{f.Old, f.New} {
		if e != nil {
			cells[2+i] = withInterval(e.Value, e.interval(risk), f.format)
		}
	}
	if f.LikeForLike != nil {
		cells[4] = f.formatChange(f.Change)
		cells[5] = withInterval(f.LikeForLike.Value, f.LikeForLikeInterval, f.formatChange)
	} else if f.hasBoth() {
		cells[4] = withInterval(f.Change, f.ChangeInterval, f.formatChange)
	}
	return cells
}

func withInterval(value, interval Range, format func(Range) string) string {
	if interval == value {
		return format(value)
	}
	return format(value) + " [" + format(interval) + "]"
}

func (f *Figure) format(r Range) string {
	if f.Unit == Share {
		return r.words(numbers.Percent, "")
	}
	return r.words(latency, " ms")
}

func latency(ms float64) string {
	if math.Abs(ms) < 10 {
		return numbers.Decimals(ms, 3)
	}
	return numbers.Decimals(ms, 1)
}

func (f *Figure) formatChange(r Range) string {
	scale, unit := 1.0, " ms"
	if f.Unit == Share {
		scale, unit = 100, " points"
	} else if was := f.Old.Value.Upper; was > 0 {
		scale, unit = 100/was, "%"
		if !math.IsInf(r.Lower, 0) {
			r.Lower = max(r.Lower, -was) // No latency falls below 0.
		}
	}
	return r.words(func(v float64) string { return fmt.Sprintf("%+.1f", v*scale) }, unit)
}

func (r Range) words(number func(float64) string, unit string) string {
	switch {
	case math.IsInf(r.Lower, 0) && math.IsInf(r.Upper, 0):
		return "any size"
	case math.IsInf(r.Upper, 0):
		return number(r.Lower) + unit + " or more"
	case math.IsInf(r.Lower, 0):
		return number(r.Upper) + unit + " or less"
	case number(r.Lower) == number(r.Upper):
		return number(r.Lower) + unit
	default:
		return number(r.Lower) + " to " + number(r.Upper) + unit
	}
}
