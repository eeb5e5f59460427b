// Package fleetsim simulates a fleet of inference engines and its clients. It gives the spans and scrapes that
// the fleet would emit, and what truly became of each request. It knows the engines, and nothing of the product.
//
// All times are durations since the start of the run.
package fleetsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Scenario decides a run completely. Draw one from a seed, or change the Default.
type Scenario struct {
	// Seed decides the arrivals, the lengths and every other chance.
	Seed    uint64
	Dialect Dialect
	Models  []Model
	Engine  Engine
	// Load is what each model is sent. The run ends with its last phase.
	Load     []Phase
	Clients  Clients
	Errors   Errors
	Faults   []Fault
	Tracing  Tracing
	Scraping Scraping
	Policy   Policy
}

// Model is the pods that serve one model. A router picks one that is ready, at random.
type Model struct {
	Name     string
	Replicas int
	// Ranks is the number of data-parallel engines in each pod.
	Ranks int
	// PrefillReplicas, if any, do every prefill, and leave the Replicas only to decode.
	PrefillReplicas int
}

// Engine is a model of continuous batching. A step gives each decoding request one token, and takes
// Step + PerRunning x the requests in the batch + PerPrefillToken x the prompt tokens that it works on.
type Engine struct {
	Step, PerRunning, PerPrefillToken time.Duration
	// MaxBatch is the most requests that run at once. The others queue.
	MaxBatch int
	// PrefillChunk is the most prompt tokens in one step.
	PrefillChunk int
	// CacheTokens is the size of the KV cache. When it is full, the newest request is preempted.
	CacheTokens int
}

// Phase is a time in which calls arrive at random, at Rate a second.
type Phase struct {
	For  time.Duration
	Rate float64
}

// Clients is how callers behave. The numbers from 0 to 1 are shares of the calls.
type Clients struct {
	// PromptTokens and OutputTokens are means. Lengths are spread evenly from a half to one and a half times these.
	PromptTokens, OutputTokens int
	// Patience is how long a client waits for its next token. With 0 it waits for ever.
	Patience time.Duration
	// StopButtons leave in mid-answer, and QuickCancels within 150 ms.
	StopButtons, QuickCancels float64
	// BadRequests are the caller's fault.
	BadRequests float64
	// ThreeChoices ask for n=3.
	ThreeChoices float64
	// Background calls get their response at once, and are worked on afterwards.
	Background float64
}

// Errors are the shares of calls that a serving engine refuses, or accepts and then ends with an error.
type Errors struct{ Rejected, Failed float64 }

// Tracing is whether engines send spans, and what their resource says.
type Tracing string

// The kinds of tracing. Spans always name their model, and their pod's role if it has one.
const (
	NoSpans        Tracing = "no spans"
	AnonymousSpans Tracing = "spans that name no pod"
	NamedSpans     Tracing = "spans that name their pod"
)

// Scraping is how the pods are scraped. The numbers from 0 to 1 are shares of the scrapes.
type Scraping struct {
	Interval time.Duration
	// Slow scrapes show the engine as it is up to three seconds after their time.
	Slow float64
	// Lost scrapes never arrive, and Failed ones arrive with up = 0. Neither happens twice in a row.
	Lost, Failed float64
	// Split scrapes arrive in two batches, and Doubled ones twice.
	Split, Doubled float64
}

// Policy is what requests are judged by. A limit of 0 is none.
type Policy struct {
	TTFT, TPOT, E2E time.Duration
	Target          float64
	IgnoreStopped   bool
}

// Limits gives the criteria by their keys.
func (p Policy) Limits() map[string]time.Duration {
	all := map[string]time.Duration{"server.ttft": p.TTFT, "server.tpot": p.TPOT, "server.e2e": p.E2E}
	maps.DeleteFunc(all, func(_ string, limit time.Duration) bool { return limit == 0 })
	return all
}

// Default is one healthy vLLM that is sent three calls a second for three minutes, from 0:30 to 3:30.
func Default() Scenario {
	return Scenario{
		Dialect: VLLM,
		Models:  []Model{{Name: "chat", Replicas: 1, Ranks: 1}},
		Engine: Engine{
			Step: 20 * time.Millisecond, PerRunning: 300 * time.Microsecond, PerPrefillToken: 50 * time.Microsecond,
			MaxBatch: 48, PrefillChunk: 2048, CacheTokens: 100_000,
		},
		Load:     []Phase{{For: 30 * time.Second}, {For: 3 * time.Minute, Rate: 3}, {For: 90 * time.Second}},
		Clients:  Clients{PromptTokens: 400, OutputTokens: 100},
		Tracing:  NamedSpans,
		Scraping: Scraping{Interval: 5 * time.Second},
		Policy:   Policy{TTFT: time.Second, Target: 0.99},
	}
}

// Length is how long the run lasts.
func (s Scenario) Length() (length time.Duration) {
	for _, phase := range s.Load {
		length += phase.For
	}
	return length
}

// Has tells whether there is a fault of one of the kinds.
func (s Scenario) Has(kinds ...Kind) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return slices.Contains(kinds, f.Kind) })
}

// SplitsPrefill tells whether a model has engines for prefill alone.
func (s Scenario) SplitsPrefill() bool {
	return slices.ContainsFunc(s.Models, func(m Model) bool { return m.PrefillReplicas > 0 })
}

// factorAt gives what a model's faults of one kind multiply by at a time.
func (s Scenario) factorAt(kind Kind, model int, at time.Duration) float64 {
	factor := 1.0
	for _, f := range s.Faults {
		if f.Kind == kind && f.Model == model && f.At <= at && at < f.end(s) {
			factor *= f.Factor
		}
	}
	return factor
}

// rateAt gives the calls a second that a model is sent, surges included.
func (s Scenario) rateAt(model int, at time.Duration) float64 {
	factor := s.factorAt(Surge, model, at)
	for _, phase := range s.Load {
		if 0 <= at && at < phase.For {
			return phase.Rate * factor
		}
		at -= phase.For
	}
	return 0
}

func (s Scenario) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d: %s, %s\n", s.Seed, s.Dialect, s.Tracing)
	fmt.Fprintf(&text, "models   %+v\nengine   %+v\nload     %+v\n", s.Models, s.Engine, s.Load)
	fmt.Fprintf(&text, "clients  %+v\nerrors   %+v\nfaults   %+v\n", s.Clients, s.Errors, s.Faults)
	fmt.Fprintf(&text, "scraping %+v\npolicy   %+v", s.Scraping, s.Policy)
	return text.String()
}
