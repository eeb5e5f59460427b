package simulation

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var (
	historySeeds = flag.Uint64("history-seeds", 20, "how many seeds to read from a server")
	stepsEvery   = flag.Uint64("steps-every", 5, "also read the seeds that this divides as the end of a long period")
)

// askServer has a server scrape the run, and gates on its history.
func askServer(t *testing.T, run *fleetsim.Run) (said answers) {
	var store fakeprom.Store
	store.AddRun(t, run, start, nil)
	arguments := slices.Concat(evalArguments(run.Scenario), fakeprom.Period(start, start.Add(run.Scenario.Length())))
	for i := range arguments {
		arguments[i] = strings.Replace(arguments[i], fleetsim.RoleKey+"=", "role=", 1)
	}
	evalOf(t, run, &said, append(arguments, fakeprom.Serve(store.Matrix()).Start(t)))
	return said
}

// afterHours puts hours of light load first, so that the period is read in steps.
func afterHours(s fleetsim.Scenario) fleetsim.Scenario {
	const hours = 2*time.Hour + 7*time.Minute
	s.Scraping.Interval = 15 * time.Second
	s.Load = slices.Insert(slices.Clone(s.Load), 1, fleetsim.Phase{For: hours, Rate: 0.1})
	s.Faults = slices.Clone(s.Faults)
	for i := range s.Faults {
		s.Faults[i].At += hours
	}
	return s
}

// holdServerToTruth checks a server's history of the scenario.
func holdServerToTruth(t *testing.T, s fleetsim.Scenario) {
	s.Tracing = fleetsim.NoSpans
	run := fleetsim.Simulate(s)
	j := &judgement{run: run, said: askServer(t, run)}
	assert.Len(t, j.said.readings, len(s.Models), j.said.evalMessages)
	for _, r := range j.said.readings {
		r.View = statusView // A server sees failed scrapes and removals, as a Collector does.
		truth := truthOf(run, r.View, r.Model)
		j.truthIsWithinBounds(r, truth)
		j.noCountIsInvented(r, truth)
		j.verdictIsRight(r, truth)
	}
	assert.Empty(t, j.violations, "%v\n%v\n%s", s, j.said.readings, j.said.evalMessages)
}

func TestAFleetReadFromAServerHasTheTruthInItsBounds(t *testing.T) {
	for seed := *first; seed < *first+*historySeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			holdServerToTruth(t, fleetsim.Draw(seed))
			if seed%*stepsEvery == 0 {
				holdServerToTruth(t, afterHours(fleetsim.Draw(seed)))
			}
		})
	}
}

func TestAStepDoesNotSpreadTrafficIntoTheIdleTimeBeforeAScaleToZero(t *testing.T) {
	holdServerToTruth(t, afterHours(fleetsim.Draw(60)))
}
