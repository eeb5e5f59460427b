// Package charts draws SVG charts, and has the look that the project's web pages share.
package charts

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// plotSize is the side of the view box that shapes are drawn in. The browser stretches it to the card.
// Labels stand outside it, at percentages, so that their size does not change with the screen's.
const plotSize = 1000.0

// phoneLetters is how many letters of labels fit along the x axis at 390 px.
const phoneLetters = 36

// Chart is geometry for the template to draw. All its text is escaped there.
type Chart struct {
	Title, Note    string
	XTicks, YTicks []tick
	Shapes         []shape
	Legend         []legend

	// XMax and YMax are where the axes end.
	XMax, YMax float64

	yMin    float64
	outages []stretch
}

type stretch struct{ from, to float64 }

type tick struct{ At, Label string }

func newTick(position float64, label string) tick {
	return tick{fmt.Sprintf("%.1f%%", 100*position/plotSize), label}
}

// Crowded tells that a phone has room for only every other label of the x axis.
func (c *Chart) Crowded() bool {
	return slices.ContainsFunc(c.XTicks, func(t tick) bool { return (len(t.Label)+1)*len(c.XTicks) > phoneLetters })
}

// shape is an SVG path. Its class says both how it is drawn and in which colour.
type shape struct{ Class, Path, Hint string }

type legend struct{ Class, Label string }

// axis returns round steps that reach from bottom to top.
func axis(bottom, top float64) (steps []float64) {
	if usable := top-bottom > 1e-9 && top-bottom < 1e300; !usable {
		bottom, top = 0, 1
	}
	length := top - bottom
	step := math.Pow10(int(math.Floor(math.Log10(length / 5))))
	for _, factor := range []float64{1, 2, 2.5, 5, 10} {
		if length/(step*factor) <= 6 {
			step *= factor
			break
		}
	}
	for i := math.Floor(bottom/step + 1e-9); (i-1)*step < top-length*1e-9; i++ {
		steps = append(steps, i*step)
	}
	return steps
}

// New returns an empty chart whose axes run from 0 to round numbers that reach the tops.
func New(title, note string, xTop, yTop float64, xLabel, yLabel func(float64) string) *Chart {
	xs := axis(0, xTop)
	c := &Chart{Title: title, Note: note, XMax: xs[len(xs)-1]}
	for _, x := range xs {
		c.XTicks = append(c.XTicks, newTick(c.x(x), xLabel(x)))
	}
	c.SetYAxis(0, yTop, yLabel)
	return c
}

// SetYAxis makes it run between round numbers that reach the bottom and the top. Call it before drawing.
func (c *Chart) SetYAxis(bottom, top float64, label func(float64) string) {
	ys := axis(bottom, top)
	c.yMin, c.YMax, c.YTicks = ys[0], ys[len(ys)-1], nil
	if bottom < 0 { // A step that suits a deep fall would take the axis far above anything that can be.
		c.YMax, ys = top, slices.DeleteFunc(ys, func(y float64) bool { return y > top })
	}
	for _, y := range ys {
		c.YTicks = append(c.YTicks, newTick(c.y(y), label(y)))
	}
}

func (c *Chart) x(v float64) float64 { return plotSize * min(1, v/c.XMax) }

func (c *Chart) y(v float64) float64 {
	return plotSize * (1 - min(1, (v-c.yMin)/(c.YMax-c.yMin)))
}

func (c *Chart) add(class, label, path, hint string) {
	if path == "" {
		return
	}
	c.Shapes = append(c.Shapes, shape{class, path, hint})
	for _, l := range c.Legend {
		if l.Label == label {
			return
		}
	}
	c.Legend = append(c.Legend, legend{class, label})
}

// Box fills a rectangle.
func (c *Chart) Box(class, label string, x0, x1, y0, y1 float64, hint string) {
	if y1 > y0 {
		c.add("fill "+class, label, fmt.Sprintf("M%.1f %.1fH%.1fV%.1fH%.1fZ", c.x(x0), c.y(y0), c.x(x1), c.y(y1), c.x(x0)), hint)
	}
}

// Outage shades a stretch of the x axis, which the lines that are added later leave out.
func (c *Chart) Outage(x0, x1 float64, hint string) {
	c.outages = append(c.outages, stretch{x0, x1})
	c.Box("outage", "outage", x0, x1, c.yMin, c.YMax, hint)
}

func (c *Chart) meetsOutage(x0, x1 float64) bool {
	return slices.ContainsFunc(c.outages, func(o stretch) bool { return x0 < o.to && x1 > o.from })
}

// Target draws a dashed line, which is no measurement and so runs through an outage.
func (c *Chart) Target(label string, x0, y0, x1, y1 float64) {
	c.add("line target", label, fmt.Sprintf("M%.1f %.1fL%.1f %.1f", c.x(x0), c.y(y0), c.x(x1), c.y(y1)), label)
}

// Line joins points, and breaks at an outage and where y is NaN. A lone point shows as a dot.
func (c *Chart) Line(class, label string, xs, ys []float64) {
	var path strings.Builder
	for i, y := range ys {
		if math.IsNaN(y) || c.meetsOutage(xs[i], xs[i]) {
			continue
		}
		if i == 0 || math.IsNaN(ys[i-1]) || c.meetsOutage(xs[i-1], xs[i]) {
			fmt.Fprintf(&path, "M%.1f %.1f", c.x(xs[i]), c.y(y))
		}
		fmt.Fprintf(&path, "L%.1f %.1f", c.x(xs[i]), c.y(y))
	}
	c.add("line "+class, label, path.String(), label)
}
