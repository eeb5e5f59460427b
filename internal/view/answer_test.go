package view

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func outcome(name string, gate assess.Gate, lower, upper float64) Outcome {
	return Outcome{Name: name, Gate: gate, Standing: assess.Standing{Share: tally.Bounds{Lower: lower, Upper: upper}, Found: true, Target: 0.9}}
}

func TestTheAnswerIsOneSentence(t *testing.T) {
	met, missed := outcome("a", assess.Passed, 0.95, 0.95), outcome("b", assess.Failed, 0.89996, 0.89996)
	blind := Outcome{Name: "c", Gate: assess.Undecided}
	for want, outcomes := range map[string][]Outcome{
		"The target was met: 95.0% of requests were served within the limits, against a target of 90%.": {met},
		"1 of 2 models missed the target.":                      {missed, met},
		"It is undecided whether 1 of 2 models met the target.": {blind, met},
	} {
		assert.Equal(t, want, Answer(outcomes, "models"))
	}
	assert.Equal(t, "The worst is b: 89.996% of requests were served within the limits, against a target of 90%.", Worst(missed.Name, missed.Clause()))
	assert.Equal(t, "The worst is c: there is no data to judge by.", Worst(blind.Name, blind.Clause()))
	holed := outcome("a", assess.NoTarget, 1, 1)
	holed.MayHideMisses = true
	assert.Contains(t, Answer([]Outcome{holed}, "models"), "but the data may hide misses")
}

func TestAPeriodHasItsDatesAndZones(t *testing.T) {
	start := time.Date(2026, 10, 1, 0, 0, 0, 0, time.FixedZone("CEST", 2*60*60))
	assert.Equal(t, "1 Oct 2026 00:00:00 to 00:01:30 CEST (90 s)", Period(start, start.Add(90*time.Second)))
	end := time.Date(2026, 11, 1, 0, 0, 0, 0, time.FixedZone("CET", 60*60))
	assert.Equal(t, "1 Oct 2026 00:00 CEST to 1 Nov 2026 00:00 CET (31 days)", Period(start, end))
}
