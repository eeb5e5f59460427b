package simulation

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var causeSeeds = flag.Uint64("cause-seeds", 3, "how many seeds of each plot to ask for a cause")

type incident struct {
	Start       time.Time
	Missed      float64
	BudgetShare float64 `json:"budget_share"`
	Replicas    []string
	Cause, Text string
}

func askIncidents(t *testing.T, run *fleetsim.Run) (found []incident) {
	folder := t.TempDir()
	defer os.RemoveAll(folder) //nolint:errcheck // Many runs would fill the disk before the test's own cleanup.
	require.NoError(t, run.WriteFiles(folder, start))
	var stdout, stderr bytes.Buffer
	sloctl.Run(t.Context(), "test", append(evalArguments(run.Scenario), folder), strings.NewReader(""), &stdout, &stderr)
	require.NotZero(t, stdout.Len(), stderr.String())
	for line := range bytes.Lines(stdout.Bytes()) {
		var e struct {
			Details struct {
				Incidents []incident
				Budget    struct {
					LeftLower *float64 `json:"left_lower"`
				}
			}
		}
		require.NoError(t, json.Unmarshal(line, &e))
		found = append(found, e.Details.Incidents...)
		var spent float64
		for _, i := range e.Details.Incidents {
			spent += i.BudgetShare * (i.Missed - 0.5) / i.Missed // Each cost is rounded to a whole request.
		}
		if left := e.Details.Budget.LeftLower; left != nil {
			assert.LessOrEqual(t, spent, 1-*left+1e-9, "the incidents cost more than the period: %v", run.Scenario)
		}
	}
	return found
}

const (
	troubleAt  = 4 * time.Minute
	noIncident = "none"
)

// plot is something that happens to a calm fleet at troubleAt, and the cause that it should be given.
type plot struct {
	name, cause string
	replicas    []int
	faults      []fleetsim.Fault
	// everyReplica repeats the faults for each.
	everyReplica bool
}

var plots = []plot{
	{"surge", "more_traffic", []int{1, 2, 4}, []fleetsim.Fault{{Kind: fleetsim.Surge, Factor: 3}}, false},
	{"longer prompts", "longer_requests", []int{1, 2, 4}, []fleetsim.Fault{{Kind: fleetsim.LongerPrompts, Factor: 16}}, false},
	{"longer answers", "longer_requests", []int{1, 2, 4}, []fleetsim.Fault{{Kind: fleetsim.LongerAnswers, Factor: 3}}, false},
	{"all engines slower", "slower_engine", []int{1, 2, 4}, []fleetsim.Fault{{Kind: fleetsim.Slowdown, Factor: 2.5}}, true},
	{"one engine slower", "one_replica", []int{2, 3, 5}, []fleetsim.Fault{{Kind: fleetsim.Slowdown, Factor: 2.5}}, false},
	{"all engines crash", "outage", []int{1, 1, 2}, []fleetsim.Fault{{Kind: fleetsim.Crash}}, true},
	{"the only pod is replaced", "outage", []int{1}, []fleetsim.Fault{{Kind: fleetsim.Replacement}}, false},
	{"one engine hangs", "stall", []int{1, 2, 4}, []fleetsim.Fault{{Kind: fleetsim.Hang}}, false},
	{"a starved queue", "stall", []int{1}, []fleetsim.Fault{{Kind: fleetsim.Starvation}}, false},
	{"one of two crashes", "one_replica", []int{2}, []fleetsim.Fault{{Kind: fleetsim.Crash}}, false},
	{"one of two is scaled away", "one_replica", []int{2}, []fleetsim.Fault{{Kind: fleetsim.ScaleDown}}, false},
	{"a smaller cache", "unknown", []int{1}, []fleetsim.Fault{{Kind: fleetsim.CachePressure, Factor: 50}}, false},
}

// draw keeps the dialect, the clients and the trouble with scrapes of a seed's own scenario, at about half of the fleet's capacity.
func (p plot) draw(seed uint64) fleetsim.Scenario {
	dice := rand.New(rand.NewPCG(seed, 1))
	drawn, s := fleetsim.Draw(seed), fleetsim.Default()
	s.Seed, s.Dialect, s.Tracing, s.Scraping, s.Clients = seed, drawn.Dialect, drawn.Tracing, drawn.Scraping, drawn.Clients
	s.Clients.OutputTokens, s.Engine.MaxBatch = 100, 16
	s.Policy.TPOT = drawn.Policy.TPOT
	replicas := p.replicas[dice.IntN(len(p.replicas))]
	s.Models[0].Replicas = replicas
	length := time.Duration(90+dice.IntN(90)) * time.Second
	s.Load = []fleetsim.Phase{
		{For: 30 * time.Second}, {For: troubleAt + length + time.Minute, Rate: float64(replicas) * (2 + dice.Float64())}, {For: 30 * time.Second},
	}
	harder := 1 + dice.Float64()
	for _, f := range p.faults {
		f.At, f.For, f.Factor = troubleAt, length, f.Factor*harder
		for f.Replica = range replicas {
			if f.Replica == 0 || p.everyReplica {
				s.Faults = append(s.Faults, f)
			}
		}
	}
	return s
}

// isHarmful tells that a run missed several times its budget.
func isHarmful(run *fleetsim.Run) bool {
	var missed float64
	for _, r := range run.Requests {
		if r.Outcome.IsMiss() {
			missed++
		}
	}
	return missed > 3*(1-run.Scenario.Policy.Target)*float64(len(run.Requests))
}

func TestSeededIncidentsGetTheirCause(t *testing.T) {
	var all, right, wrong, onTime int
	for i, p := range plots {
		said := map[string]int{}
		for n := range *causeSeeds {
			s := p.draw((*first+n)*100 + uint64(i))
			run := fleetsim.Simulate(s)
			if !isHarmful(run) {
				continue
			}
			found := append(askIncidents(t, run), incident{Cause: noIncident})
			all++
			said[found[0].Cause]++
			switch found[0].Cause {
			case p.cause:
				right++
			case "unknown", noIncident:
			default:
				wrong++
			}
			late := found[0].Start.Sub(start.Add(troubleAt))
			if late.Abs() <= 30*time.Second {
				onTime++
			}
			if found[0].Cause != p.cause || len(found) > 2 {
				t.Logf("%s, seed %d, %s, %s, x%d, %v late: %v", p.name, s.Seed, s.Dialect, s.Tracing, s.Models[0].Replicas, late, found[:len(found)-1])
			}
		}
		t.Logf("%-28s %v", p.name, said)
	}
	t.Logf("of %d, %d are right and %d wrong; %d start within 30 s", all, right, wrong, onTime)
	assert.Greater(t, all, len(plots)*int(*causeSeeds)/2)
	assert.GreaterOrEqual(t, 10*right, 9*all)
	assert.LessOrEqual(t, 2*wrong, all-right)
}

// These engines hang with gauges that prove no stall, and what they were sent meanwhile shows all at once.
func TestTheBacklogOfAHangIsNoSurge(t *testing.T) {
	hang := plots[slices.IndexFunc(plots, func(p plot) bool { return p.name == "one engine hangs" })]
	for _, seed := range []uint64{700807, 701807} {
		found := askIncidents(t, fleetsim.Simulate(hang.draw(seed)))
		require.NotEmpty(t, found)
		assert.Equal(t, "unknown", found[0].Cause)
		assert.Contains(t, found[0].Text, "Replica chat-1 showed requests and made no token")
	}
}

func TestSeededHealthyRunsHaveNoIncident(t *testing.T) {
	stories := map[string]int{}
	for seed := *first; seed < *first+15**causeSeeds; seed++ {
		run := fleetsim.Simulate(fleetsim.Draw(seed))
		if !slices.ContainsFunc(run.Requests, func(r *fleetsim.Request) bool { return r.Outcome.IsMiss() }) {
			stories[story(run.Scenario)]++
			assert.Empty(t, askIncidents(t, run), "%v", run.Scenario)
		}
	}
	t.Log(stories)
	assert.NotEmpty(t, stories)
}
