package history

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// coverage finds the parts of the period of which the server has nothing, not even a failed scrape.
type coverage struct {
	period stretch
	// whole is the latest stretch of which every scrape was read. Silence outside it says nothing.
	whole       stretch
	first, last model.Time
	// allRemoved tells that the silence since the last scrape is for want of targets.
	allRemoved bool
	count      int
	longest    stretch
	missing    time.Duration
	onHole     func(from, to time.Time)
}

func (c *coverage) tell(hole stretch) {
	if c.onHole != nil {
		c.onHole(hole.from.Time(), hole.to.Time())
	}
}

func (c *coverage) readWhole(s stretch) {
	if s.from != c.whole.to {
		c.whole.from = s.from
	}
	c.whole.to = s.to
}

func isHole(s stretch, interval time.Duration) bool {
	return promdata.IsHole(s.length(), interval)
}

func (c *coverage) add(s scrape, interval time.Duration) {
	silence := stretch{max(c.last, c.period.from), s.at}
	if c.first == 0 {
		c.first = s.at
	} else if !c.allRemoved && s.at <= c.whole.to && isHole(stretch{max(silence.from, c.whole.from), s.at}, interval) {
		c.tell(silence)
		c.count++
		c.missing += silence.length()
		if silence.length() > c.longest.length() {
			c.longest = silence
		}
	}
	c.last, c.allRemoved = max(c.last, s.at), s.isRemoval()
}

func (c *coverage) holes(interval time.Duration) (reasons []string) {
	if isGap(c.period.from, c.first, interval) {
		c.tell(stretch{c.period.from, c.first})
		reasons = append(reasons, fmt.Sprintf("the period starts at %s, but the engines' metrics only at %s: give a later --from", clockTime(c.period.from), clockTime(c.first)))
	}
	if longest := fmt.Sprintf("from %s to %s", clockTime(c.longest.from), clockTime(c.longest.to)); c.count == 1 {
		reasons = append(reasons, "it holds nothing of the engines "+longest)
	} else if c.count > 1 {
		reasons = append(reasons, fmt.Sprintf("it holds nothing of the engines for %s, in %d holes, the longest %s", model.Duration(c.missing.Round(time.Second)), c.count, longest))
	}
	if !c.allRemoved && isHole(stretch{c.last, c.period.to}, interval) {
		c.tell(stretch{c.last, c.period.to})
		reasons = append(reasons, fmt.Sprintf("the period ends at %s, but the engines' metrics at %s: give an earlier --to", clockTime(c.period.to), clockTime(c.last)))
	}
	return reasons
}

// clockTime rounds up, so that a period from that time has its data.
func clockTime(at model.Time) string {
	return at.Add(time.Second - time.Millisecond).Time().Format(time.RFC3339)
}
