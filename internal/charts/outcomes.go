package charts

import "github.com/otelcol-slo/otelcol-slo/internal/numbers"

// Outcomes counts how the requests of one step ended. Each request is in one field.
type Outcomes struct {
	Met, Unknown, Missed float64
	// Finished and Failed are for requests that left no span to judge.
	Finished, Failed float64
	// Lost is those that were abandoned or rejected, but for stop buttons.
	Lost, Stopped float64
}

// layer is one colour of a stacked bar.
type layer struct {
	class, label string
	count        float64
}

func (o Outcomes) layers() []layer {
	return []layer{
		{"good", "met", o.Met},
		{"good", "finished", o.Finished},
		{"unknown", "unknown", o.Unknown},
		{"bad", "missed", o.Missed},
		{"bad", "failed", o.Failed},
		{"warn", "abandoned or rejected", o.Lost},
		{"neutral", "stop buttons", o.Stopped},
	}
}

// Total is all the requests of the step.
func (o Outcomes) Total() (total float64) {
	for _, l := range o.layers() {
		total += l.count
	}
	return total
}

// OutcomeBar stacks the outcomes of the step from x0 to x1, as requests a second.
func (c *Chart) OutcomeBar(x0, x1, seconds float64, o Outcomes) {
	gap, base := (x1-x0)/16, 0.0
	for _, l := range o.layers() {
		top := base + l.count/seconds
		c.Box(l.class, l.label, x0+gap, x1-gap, base, top, numbers.Count(l.count)+" "+l.label)
		base = top
	}
}
