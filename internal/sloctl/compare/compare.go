package compare

import (
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// Verdict is how the new run stands to the old. Of several, the greatest counts.
type Verdict int

// The verdicts.
const (
	Same Verdict = iota
	Better
	Unknown
	Worse
)

func (v Verdict) String() string { return [...]string{"same", "better", "unknown", "worse"}[v] }

func (v Verdict) isChange() bool { return v == Worse || v == Better }

// Comparison is of one policy and group.
type Comparison struct {
	Policy *policy.Policy
	// Name tells it from the others, and is safe for a terminal.
	Name string
	// Old or New is nil if only the other run has the group.
	Old, New  *eval.Evaluation
	Tolerance float64
	// Paired tells that both runs had the same arrivals.
	Paired  bool
	Verdict Verdict
	// Reasons are for the verdict, and Warnings say how the workloads differ.
	Reasons, Warnings []string
	Figures           []*Figure

	// subject has the names that the two sides share.
	subject  *eval.Evaluation
	overlays []overlay
}

// About begins a message with the comparison's group, if it has one.
func (c *Comparison) About(message string) string {
	if scope := terminal.Text(report.Scope(c.named())); scope != "" {
		return scope + ": " + message
	}
	return message
}

// Runs compares evaluations that kept their samples. The tolerance is a share of the old latency, or of the miss budget.
func Runs(before, after []*eval.Evaluation, tolerance float64) []*Comparison {
	comparisons := pair(before, after)
	for i, name := range report.Names(subjectsOf(comparisons)) {
		comparisons[i].Name = name
	}
	var figures int
	for _, c := range comparisons {
		c.Tolerance = tolerance
		if c.Old != nil && c.New != nil {
			c.measure()
			figures += len(c.Figures)
		}
	}
	for _, c := range comparisons {
		c.judge(max(leastRisk, risk/float64(max(1, figures)))) // Any one figure can fail a gate, so they share the risk.
	}
	return comparisons
}

// named is the subject, with a benchmark's load in the name of its run.
func (c *Comparison) named() *eval.Evaluation {
	subject := *c.subject
	if subject.Load != "" {
		subject.Run += " (" + subject.Load + ")"
	}
	return &subject
}

func subjectsOf(comparisons []*Comparison) []*eval.Evaluation {
	subjects := make([]*eval.Evaluation, len(comparisons))
	for i, c := range comparisons {
		subjects[i] = c.named()
	}
	return subjects
}

func (c *Comparison) measure() {
	r := newRuns(newSide(c.Old), newSide(c.New))
	c.Paired = r.paired
	for i := range c.Policy.Criteria {
		c.addLatencies(r, i)
	}
	speedChanged := slices.ContainsFunc(c.Figures, func(f *Figure) bool { return f.moved(risk) != Same })
	c.Figures = append(c.shareFigures(r, speedChanged), c.Figures...)
	c.Warnings = workloadWarnings(r.before, r.after)
}

func (c *Comparison) judge(risk float64) {
	reasons := map[Verdict][]string{Unknown: slices.Concat(c.obstacles("old", c.Old), c.obstacles("new", c.New))}
	for _, f := range c.Figures {
		if blocks := f.judge(risk); blocks {
			reasons[Unknown] = append(reasons[Unknown], f.doubt())
		} else if f.Verdict.isChange() {
			reasons[f.Verdict] = append(reasons[f.Verdict], f.movement())
		}
	}
	for verdict := Better; verdict <= Worse; verdict++ {
		if len(reasons[verdict]) > 0 {
			c.Verdict, c.Reasons = verdict, reasons[verdict]
		}
	}
}

// obstacles are the ways in which a run's figures may not be the whole truth.
func (c *Comparison) obstacles(name string, e *eval.Evaluation) (reasons []string) {
	if e == nil {
		return []string{"the " + name + " run has no requests of this policy and group"}
	}
	found := e.Obstacles()
	if why := e.Unmeasurable(); why != "" {
		found = append(found, "it is unmeasurable ("+why+")")
	} else if e.Population == eval.EngineMetrics {
		found = append(found, "it has only histograms, which do not show the noise")
	} else if unknown := e.Requests.With(judge.Unknown); unknown > c.Tolerance*c.budget()*e.Requests.Total() {
		found = append(found, numbers.Decimals(unknown, 1)+" requests could not be judged")
	}
	if e.MaybeLost > 0 {
		found = append(found, fmt.Sprintf("up to %.0f requests may have been lost", e.MaybeLost))
	}
	for _, why := range found {
		reasons = append(reasons, name+" run: "+why)
	}
	return reasons
}

// budget is the share that may miss: by the target, or else as many as certainly did in the old run.
func (c *Comparison) budget() float64 {
	if c.Policy.Target != 0 {
		return 1 - c.Policy.Target
	}
	if c.Old != nil {
		if share, found := c.Old.Attainment(); found {
			return 1 - share.Upper
		}
	}
	return 0
}
