package fleetsim

import (
	"slices"
	"time"
)

// Fault is something that happens to the fleet. Not every one does harm.
type Fault struct {
	Kind Kind
	At   time.Duration
	// For is how long it lasts, or how long a new process takes to start. With 0 it is never over.
	For time.Duration
	// Model and Replica are indexes. A model's prefill replicas follow its others.
	Model, Replica int
	// OneRank spares all of the pod's engines but the last.
	OneRank bool
	// Factor is the size of a fault that multiplies or divides.
	Factor float64
}

// Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	// Surge multiplies a model's load.
	Surge Kind = "surge"
	// LongerPrompts and LongerAnswers multiply the lengths of a model's calls.
	LongerPrompts Kind = "longer prompts"
	LongerAnswers Kind = "longer answers"
	// Slowdown multiplies the time of a step.
	Slowdown Kind = "slowdown"
	// CachePressure divides the size of the KV cache, so that requests are preempted.
	CachePressure Kind = "cache pressure"
	// LongPrefill is one call whose prompt takes For to read.
	LongPrefill Kind = "long prefill"
	// Hang stops an engine, and so its gauges. Its server still answers scrapes and takes calls.
	Hang Kind = "hang"
	// Starvation lets one request make tokens without end, while no other starts.
	Starvation Kind = "starvation"
	// StuckTransfers lets no request start, while the scheduler goes on reporting its queue.
	StuckTransfers Kind = "stuck transfers"
	// Crash kills a process, which starts again at the same address.
	Crash Kind = "crash"
	// Replacement kills a pod, which leaves service discovery. Its successor has another name and address.
	Replacement Kind = "replacement"
	// RollingUpdate starts a successor for each of a model's pods in turn, and then drains the old one.
	RollingUpdate Kind = "rolling update"
	// ScaleDown drains one pod.
	ScaleDown Kind = "scale-down"
	// ScaleToZero drains all of a model's pods. New ones serve when it is over.
	ScaleToZero Kind = "scale to zero"
	// ScrapeFailure fails a pod's scrapes while it serves.
	ScrapeFailure Kind = "scrape failure"
	// CollectorRestart stops the Collector. Scrapes are missed meanwhile, and spans are sent again.
	CollectorRestart Kind = "Collector restart"
	// CollectorRestartInScrape does so between two pieces of the next scrape.
	CollectorRestartInScrape Kind = "Collector restart in a scrape"
)

// StopsEngine tells whether an engine does not serve during such a fault, though it is meant to.
func (k Kind) StopsEngine() bool {
	return slices.Contains([]Kind{Hang, Starvation, StuckTransfers, Crash, Replacement}, k)
}

func (k Kind) hitsOnePod() bool {
	return k.StopsEngine() || slices.Contains([]Kind{Slowdown, CachePressure, ScaleDown, ScrapeFailure}, k)
}

func (f Fault) end(s Scenario) time.Duration {
	if f.For == 0 {
		return s.Length()
	}
	return f.At + f.For
}

// inject starts a fault, and arranges its end.
func (w *world) inject(f Fault) {
	service := w.services[f.Model]
	pod := service.pods[f.Replica]
	w.recordIncident(f, pod)
	whenOver := func(do func()) {
		if f.For > 0 {
			w.after(f.For, do)
		}
	}
	impair := func(set func(e *engine, on bool)) {
		for _, e := range pod.engines(f.OneRank) {
			set(e, true)
			whenOver(func() {
				set(e, false)
				e.startStep()
			})
		}
	}
	factor := map[bool]float64{true: f.Factor, false: 1}

	switch f.Kind {
	case Surge, LongerPrompts, LongerAnswers: // They are part of what the clients send.
	case Slowdown:
		impair(func(e *engine, on bool) { e.slowdown = factor[on] })
	case CachePressure:
		impair(func(e *engine, on bool) { e.cacheTokens = int(float64(w.Engine.CacheTokens) / factor[on]) })
	case Hang:
		impair(func(e *engine, on bool) { e.hung = on })
	case Starvation:
		impair(func(e *engine, on bool) { e.starved = on })
	case StuckTransfers:
		impair(func(e *engine, on bool) { e.transfersStuck = on })
	case LongPrefill:
		c := service.newCall(1)
		c.promptTokens = int(f.For / w.Engine.PerPrefillToken)
		c.send()
	case Crash:
		pod.kill()
		whenOver(pod.start)
	case Replacement:
		pod.kill()
		pod.remove()
		whenOver(service.replace(f.Replica).start)
	case RollingUpdate:
		service.rollFrom(0, f.For)
	case ScaleDown:
		pod.drain()
	case ScaleToZero:
		for replica, old := range service.pods {
			old.drain()
			whenOver(func() { service.replace(replica).start() })
		}
	case ScrapeFailure:
		pod.target.unreachable = true
		whenOver(func() { pod.target.unreachable = false })
	case CollectorRestart:
		w.restartCollector(f.For)
	case CollectorRestartInScrape:
		pod.target.betweenPieces = func() { w.restartCollector(f.For) }
	default:
		panic("fleetsim: unknown kind of fault: " + f.Kind)
	}
}

func (w *world) restartCollector(downFor time.Duration) {
	if w.collectorDown {
		return
	}
	w.collectorDown = true
	w.emit(Event{Collector: CollectorStops})
	w.after(downFor, func() {
		w.collectorDown = false
		w.emit(Event{Collector: CollectorStarts})
	})
}
