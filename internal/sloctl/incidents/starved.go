package incidents

import "time"

const (
	// starvation is how long a queue must stand still to be stalled.
	starvation = time.Minute
	// fewTokens is the share of its usual tokens under which an engine is not just busy with a full batch of long answers.
	fewTokens = 0.5
)

// starvedSeconds returns the longest time for which a queue stood still, if the spell had not gone on for longer before that.
// It goes by scrapes alone, since spans count a request as begun when it arrives.
func starvedSeconds(spell []*cell, usualTokenRate float64) (longest float64) {
	var seconds, before float64
	for _, c := range spell {
		standsStill := c.sums[engineSeconds] > 0 && c.sums[waitingSeconds] > 0 && c.sums[begun] == 0
		if standsStill && c.sums[outputTokens] < fewTokens*usualTokenRate*c.seconds() {
			seconds += c.seconds()
		} else {
			before += seconds + c.seconds()
			seconds = 0
		}
		if seconds >= before {
			longest = max(longest, seconds)
		}
	}
	return longest
}

// isStarved leaves out a queue that waits for the prefill of a long prompt.
func (e *Evidence) isStarved() bool {
	return e.StarvedSeconds >= starvation.Seconds() && !e.Prompts.rose(leastRise)
}
