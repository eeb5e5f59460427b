package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

const none = "-"

// details are one comparison's figures, for the text and the page alike.
type details struct {
	// Title is "" for a lone group that has no name.
	Title     string
	Sentences []string
	// Table is nil where no figure is known.
	Table *view.Table
}

func (c *Comparison) details(all []*Comparison) details {
	d := details{Sentences: c.sentences(), Table: c.table()}
	if len(all) == 1 && d.Table == nil {
		return details{} // The heading has said why.
	}
	if len(all) > 1 || report.Scope(c.subject) != "" {
		d.Title = c.Name + ": " + c.Verdict.String()
	}
	return d
}

// sentences explain the verdict, and say what was compared.
func (c *Comparison) sentences() (sentences []string) {
	for _, reason := range c.Reasons {
		sentences = append(sentences, view.Sentence(c.Verdict.String()+": "+terminal.Text(reason)))
	}
	if c.Old == nil || c.New == nil || requestsOf(c.Old)+requestsOf(c.New) == 0 {
		return sentences
	}
	sentences = append(sentences, fmt.Sprintf("The old run recorded %s requests, and the new one %s.", numbers.Count(requestsOf(c.Old)), numbers.Count(requestsOf(c.New))))
	if c.Paired && len(c.Figures) > 1 {
		sentences = append(sentences, "Both runs had the same arrivals, so each request is compared with its twin.")
	}
	if c.New.Population == eval.EngineFinished && c.Old.Engines == nil && c.New.Engines == nil {
		sentences = append(sentences, "Neither run has the engine's scrapes, so requests that left no span are not compared.")
	}
	return sentences
}

// doubt is the reason for a verdict of unknown.
func (f *Figure) doubt() string { return f.Name + ": " + f.Why }

// movement is the reason for a verdict of worse or better.
func (f *Figure) movement() string {
	words := f.Name + " went from " + f.format(f.Old.Value) + " to " + f.format(f.New.Value)
	if f.LikeForLike != nil && f.Unit == Milliseconds {
		words += " (" + cmp.Or(f.likeForLikeBound(), f.formatChange(f.LikeForLike.Value)) + " like for like)"
	}
	return words
}

func (c *Comparison) table() *view.Table {
	t := &view.Table{Headings: []string{"figure", "verdict", "old", "new", "change", "like for like"}}
	for _, f := range c.shownFigures() {
		cells, tone := f.cells(), f.Verdict.tone()
		if f.Name == attainmentName && c.New.Population == eval.EngineFinished {
			cells[0] = "span " + attainmentName
		}
		if f.Verdict == Same {
			tone = view.Plain
		}
		t.Rows = append(t.Rows, cells)
		t.Tones = append(t.Tones, tone)
	}
	if len(t.Rows) == 0 {
		return nil
	}
	return t.WithoutEmptyColumns()
}

// shownFigures begin with those that changed. They leave out one that neither run has, and an attainment that repeats the offered one.
func (c *Comparison) shownFigures() []*Figure {
	offered := c.knownFigure(offeredName)
	var changed, others []*Figure
	for _, f := range c.Figures {
		switch {
		case f.Old == nil && f.New == nil:
		case f.Name == attainmentName && offered != nil && slices.Equal(f.cells()[1:], offered.cells()[1:]):
		case f.Verdict.isChange():
			changed = append(changed, f)
		default:
			others = append(others, f)
		}
	}
	return append(changed, others...)
}

func (f *Figure) cells() []string {
	was, is, change, likeForLike := none, none, none, ""
	if f.Old != nil {
		was = f.format(f.Old.Value)
	}
	if f.New != nil {
		is = f.format(f.New.Value)
	}
	switch {
	case f.LikeForLike != nil:
		change = f.formatChange(f.Change)
		likeForLike = cmp.Or(f.likeForLikeBound(), f.withInterval(f.LikeForLike.Value, f.LikeForLikeInterval))
	case f.ignoresNoise:
		change = f.formatChange(f.Change)
	case f.hasBoth():
		change = f.withInterval(f.Change, f.ChangeInterval)
	}
	return []string{f.Name, f.Verdict.String(), was, is, change, likeForLike}
}

// legend explains the terms that the tables use.
func legend(all []details) (sentences []string) {
	var text strings.Builder
	for _, d := range all {
		if d.Table != nil {
			fmt.Fprintln(&text, d.Table.Headings, d.Table.Rows)
		}
	}
	if text.Len() == 0 {
		return nil
	}
	for sentence := range strings.SplitAfterSeq(view.Explain(text.String(), "budget"), ". ") {
		sentences = append(sentences, strings.TrimSpace(sentence))
	}
	for _, term := range [][2]string{
		{offeredName, "Offered attainment also counts the lost requests, which were abandoned or rejected and left no span."},
		{"p99", "The p99 is the time that all but the slowest 1% kept within. It takes thousands of requests to settle."},
		{"like for like", "Like for like is an estimate of the change at equal load and lengths, and the verdict rests on it."},
		{"at least +", "Where it is too rough to give its size, as under overload, it has only a bound."},
		{" [", "Brackets hold the range that noise allows, with 95% confidence for all of them together."},
	} {
		if strings.Contains(text.String(), term[0]) {
			sentences = append(sentences, term[1])
		}
	}
	return sentences
}
