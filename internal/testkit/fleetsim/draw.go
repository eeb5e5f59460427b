package fleetsim

import (
	"slices"
	"time"
)

// Draw makes a seed's scenario: some minutes of traffic, in about half of the seeds with something wrong.
// The first scrapes come before the first call, and the run ends with a quiet spell in which the telemetry catches up.
func Draw(seed uint64) Scenario {
	d := drawing{Scenario: Default(), dice: newDice(seed, scenarioStream)}
	d.Seed = seed
	d.Dialect = pick(d.dice, append([]Dialect{VLLM, VLLM, OldVLLM}, Dialects...)...)
	d.facts = d.Dialect.facts()
	d.drawFleet()
	d.drawScraping()
	d.drawPolicy()
	d.drawClients()

	d.rate = pick(d.dice, 1.0, 2, 3, 4)
	d.Load = []Phase{{For: 2 * d.Scraping.Interval}, {For: d.seconds(60, 90), Rate: d.rate}}
	if d.chance(0.5) {
		d.drawIncident()
		if d.chance(0.15) {
			d.drawIncident()
		}
	} else {
		d.drawRoutine()
	}
	d.drawTelemetryFault()
	d.wait(time.Minute + 2*d.Scraping.Interval)
	return d.Scenario
}

// drawing is a scenario in the making. Its story grows at the end of its Load.
type drawing struct {
	Scenario
	dice
	facts facts
	// rate is the usual load.
	rate float64
}

func (d *drawing) serve(length time.Duration) { d.Load = append(d.Load, Phase{length, d.rate}) }
func (d *drawing) wait(length time.Duration)  { d.Load = append(d.Load, Phase{For: length}) }

func (d *drawing) drawFleet() {
	d.Tracing = pick(d.dice, NamedSpans, NamedSpans, AnonymousSpans, NoSpans)
	if d.facts.spans == noSpans {
		d.Tracing = NoSpans
	}
	d.Models[0].Replicas = pick(d.dice, 1, 1, 1, 2, 2, 3, 4)
	// Data parallelism brings several API servers, except in the old release and in Rust.
	if slices.Contains([]Dialect{MultiprocessVLLM, OldVLLM, RustVLLM}, d.Dialect) && d.Models[0].Replicas <= 2 {
		d.Models[0].Ranks = pick(d.dice, 1, 2)
	}
	switch {
	case d.Dialect == VLLM && d.Tracing != NoSpans && d.chance(0.25):
		d.Models[0].PrefillReplicas = pick(d.dice, 1, 1, 2)
	case d.chance(0.15):
		d.Models = append(d.Models, Model{Name: "code", Replicas: 1, Ranks: 1})
	}
}

func (d *drawing) drawScraping() {
	d.Scraping.Interval = pick(d.dice, 5*time.Second, 10*time.Second, 15*time.Second, 15*time.Second)
	if d.chance(0.5) {
		return
	}
	d.Scraping.Slow = d.sometimes(0.4, 0.3)
	d.Scraping.Lost = d.sometimes(0.4, 0.1)
	d.Scraping.Failed = d.sometimes(0.3, 0.05)
	d.Scraping.Split = d.sometimes(0.4, 0.5)
	d.Scraping.Doubled = d.sometimes(0.4, 0.2)
}

// drawPolicy keeps to limits that are bucket boundaries in every dialect, and to latencies that the telemetry has.
func (d *drawing) drawPolicy() {
	d.Policy = Policy{
		TTFT:          pick(d.dice, time.Second, time.Second, time.Second, 10*time.Second),
		E2E:           pick(d.dice, 0, 20*time.Second),
		Target:        pick(d.dice, 0.99, 0.99, 0.95),
		IgnoreStopped: d.chance(0.4),
	}
	if d.Tracing != NoSpans || d.facts.names.tpot.exists() {
		d.Policy.TPOT = pick(d.dice, 0, 50*time.Millisecond)
	}
}

func (d *drawing) drawClients() {
	c := &d.Clients
	c.OutputTokens = pick(d.dice, 40, 100, 200)
	if d.chance(0.6) {
		c.Patience = d.Policy.TTFT + d.seconds(2, 20)
	}
	c.StopButtons = d.sometimes(0.3, pick(d.dice, 0.03, 0.15))
	c.QuickCancels = d.sometimes(0.15, 0.1)
	c.BadRequests = d.sometimes(0.15, 0.08)
	if d.facts.names.choices.exists() {
		c.ThreeChoices = d.sometimes(0.12, 0.15)
	}
	if d.facts.errorsInStream && d.Models[0].PrefillReplicas == 0 {
		c.Background = d.sometimes(0.1, 0.1)
	}
}

// drawRoutine adds what a healthy service goes through.
func (d *drawing) drawRoutine() {
	now := d.Length()
	model := d.Models[0]
	switch d.IntN(8) {
	case 0:
		d.wait(d.seconds(45, 200))
	case 1:
		d.Load = append(d.Load, Phase{d.seconds(5, 20), 2 * d.rate}, Phase{d.seconds(30, 60), d.rate / 10})
	case 2:
		startup := d.seconds(10, 30)
		d.Faults = append(d.Faults, Fault{Kind: RollingUpdate, At: now, For: startup})
		d.serve(startup * time.Duration(model.Replicas+model.PrefillReplicas))
	case 3:
		if model.Replicas > 1 {
			d.Faults = append(d.Faults, Fault{Kind: ScaleDown, At: now})
		}
	case 4:
		idle, away := d.seconds(360, 420), d.seconds(60, 300)
		d.Faults = append(d.Faults, Fault{Kind: ScaleToZero, At: now + idle, For: away})
		d.wait(idle + away + d.seconds(1, 30))
	case 5:
		d.Policy = Policy{TTFT: 80 * time.Second, Target: d.Policy.Target, IgnoreStopped: d.Policy.IgnoreStopped}
		d.Clients.Patience = 0
		d.Engine.CacheTokens = 2_000_000
		d.Faults = append(d.Faults, Fault{Kind: LongPrefill, At: now + 15*time.Second, For: d.seconds(35, 55)})
		d.wait(90 * time.Second)
	case 6:
		d.drawIdleHour()
	}
	d.serve(d.seconds(30, 60))
}

// drawIdleHour is rare, since an idle hour has as many scrapes as a busy one.
func (d *drawing) drawIdleHour() {
	if d.Scraping.Interval >= 15*time.Second && d.Models[0].Replicas == 1 && d.chance(0.5) {
		d.wait(d.seconds(3600, 5400))
		d.serve(time.Minute)
	}
}

func (d *drawing) drawIncident() {
	if d.chance(0.15) {
		d.drawIdleHour()
	}
	if d.chance(0.1) { // The incident begins in an idle engine.
		d.wait(d.seconds(20, 40))
	}
	model := d.Models[0]
	f := Fault{At: d.Length(), For: d.seconds(75, 150), Replica: d.IntN(model.Replicas + model.PrefillReplicas)}
	length := f.For
	f.Kind = pick(d.dice, Surge, Surge, Slowdown, CachePressure, Hang, Hang, Hang, Starvation, StuckTransfers, Crash, Crash, Crash, Replacement, Replacement, "")
	switch f.Kind {
	case Surge:
		f.For = d.seconds(20, 40)
		d.Engine.MaxBatch = 24 // A small batch takes fewer calls to overload.
		f.Factor = float64(1 + int(1.5*d.capacity()/d.rate))
	case Slowdown:
		f.Factor = pick(d.dice, 3.0, 6)
	case CachePressure:
		f.Factor = 50
	case Hang, Starvation, StuckTransfers:
		f.OneRank = model.Ranks > 1 && d.chance(0.7)
		if d.chance(0.4) {
			f.For = 0
		} else if f.Kind == Hang && d.chance(0.4) { // A liveness probe ends it.
			d.Faults = append(d.Faults, Fault{Kind: Crash, At: f.At + f.For, For: 20 * time.Second, Replica: f.Replica})
			length += 20 * time.Second
		}
	case Crash, Replacement:
		f.For = pick(d.dice, 0, d.seconds(3, 15), f.For, f.For)
	default:
		d.drawErrors()
		d.serve(length)
		return
	}
	d.Faults = append(d.Faults, f)
	if d.chance(0.15) {
		d.rate *= pick(d.dice, 0.5, 1.5)
	}
	d.serve(length + d.seconds(20, 70))
}

// capacity is about the most calls a second that the first model can serve.
func (d *drawing) capacity() float64 {
	batch := time.Duration(d.Engine.MaxBatch)
	step := d.Engine.Step + batch*d.Engine.PerRunning
	perCall := step*time.Duration(d.Clients.OutputTokens)/batch + d.Engine.PerPrefillToken*time.Duration(d.Clients.PromptTokens)
	return float64(d.Models[0].Replicas*d.Models[0].Ranks) / perCall.Seconds()
}

func (d *drawing) drawErrors() {
	if d.facts.hasErrorReason && d.chance(0.5) {
		d.Errors.Failed = 0.1
	} else {
		d.Errors.Rejected = 0.1
	}
}

func (d *drawing) drawTelemetryFault() {
	at := d.between(40*time.Second, d.Length()-20*time.Second).Truncate(time.Second)
	switch d.IntN(12) {
	case 0:
		d.Faults = append(d.Faults, Fault{Kind: CollectorRestart, At: at, For: d.seconds(1, 20)})
	case 1:
		d.Faults = append(d.Faults, Fault{Kind: CollectorRestartInScrape, At: at, For: pick(d.dice, 50*time.Millisecond, 5*time.Second)})
	case 2:
		d.Faults = append(d.Faults, Fault{Kind: ScrapeFailure, At: 35 * time.Second, For: d.seconds(15, 30)})
	}
}
