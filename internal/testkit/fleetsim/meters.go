package fleetsim

import (
	"slices"
	"strconv"
	"time"
)

// The finish reasons.
const (
	reasonLength = "length"
	reasonAbort  = "abort"
	reasonError  = "error"
)

// meters turns what an engine does into its dialect's metrics.
type meters struct {
	world  *world
	engine *engine
	labels []label

	ttft, e2e, queue, itl, tpot, choices                      *series
	promptTokens, outputTokens, preemptions                   *series
	running, waiting, forCapacity, deferred, cacheUtilization *series

	// gaugesSet is when the load gauges last moved, and scrapedGauges what the last scrape saw of them.
	gaugesSet     time.Duration
	scrapedGauges gaugeReading
}

type gaugeReading struct {
	set            time.Duration
	load, trueLoad float64
}

func newMeters(e *engine, rank int) *meters {
	w := e.world
	m := &meters{world: w, engine: e, labels: []label{{"model_name", e.process.pod.service.Name}}}
	if w.facts.hasRanks {
		m.labels = append(m.labels, label{"engine", strconv.Itoa(rank)})
	}
	if w.facts.behindAgent {
		id := strconv.Itoa(e.process.id)
		m.labels = append(m.labels, label{"ReplicaId", "replica-" + id}, label{"WorkerId", "worker-" + id})
	}
	if w.Dialect == TensorRT {
		m.labels = append(m.labels, label{"engine_type", "pytorch"})
	}
	names := w.facts.names
	m.ttft = m.series(names.ttft)
	m.e2e = m.series(names.e2e)
	m.queue = m.series(names.queue)
	m.itl = m.series(names.itl)
	m.tpot = m.series(names.tpot)
	m.choices = m.series(names.choices)
	m.promptTokens = m.series(names.promptTokens)
	m.outputTokens = m.series(names.outputTokens)
	m.preemptions = m.series(names.preemptions)
	m.running = m.series(names.running)
	m.waiting = m.series(names.waiting)
	m.forCapacity = m.series(names.waitingByReason, label{"reason", "capacity"})
	m.deferred = m.series(names.waitingByReason, label{"reason", "deferred"})
	m.cacheUtilization = m.series(names.cacheFraction)
	if w.facts.hasRanks { // vLLM makes these series at its start.
		m.success(reasonLength)
		m.success(reasonAbort)
		if w.facts.hasErrorReason {
			m.success(reasonError)
		}
	}
	return m
}

func (m *meters) series(f family, more ...label) *series {
	return m.engine.process.registry.series(f, slices.Concat(m.labels, more)...)
}

func (m *meters) success(reason string) *series {
	return m.series(m.world.facts.names.success, label{"finished_reason", reason})
}

func (m *meters) httpError(code int) {
	m.series(m.world.facts.names.httpErrors, label{"http_code", strconv.Itoa(code)}).add(1)
}

// token is told of a token before the sequence has counted it.
func (m *meters) token(q *sequence) {
	w := m.world
	if q.made > 0 {
		m.itl.observe((w.now - q.lastToken).Seconds())
	} else if !w.facts.ttftAtEnd {
		m.ttft.observe((w.now - q.queued).Seconds())
	}
	if w.facts.tokensAtEnd {
		return
	}
	m.outputTokens.add(1)
	if q.made == 0 {
		m.promptTokens.add(q.call.promptTokens)
	}
}

// finished records a sequence that the engine saw to an end, for whatever reason.
func (m *meters) finished(q *sequence, reason string) {
	w := m.world
	m.success(reason).add(1)
	m.e2e.observe((w.now - q.queued).Seconds())
	m.queue.observe(max(0, q.scheduled-q.queued).Seconds())
	m.tpot.observe(perOutputToken(q.lastToken-q.firstToken, q.made).Seconds())
	if w.facts.ttftAtEnd {
		m.ttft.observe((q.firstToken - q.queued).Seconds())
	}
	if w.facts.tokensAtEnd {
		m.promptTokens.add(q.call.promptTokens)
		m.outputTokens.add(q.made)
	}
}

// failed records an engine's error, and tells whether it leaves a span.
func (m *meters) failed(q *sequence) (hasSpan bool) {
	names := m.world.facts.names
	switch {
	case names.httpErrors.exists():
		m.httpError(500)
		return false
	case names.aborted.exists():
		m.aborted(q)
	default:
		if q.made == 0 { // The output that carries the error is taken for a first token.
			m.ttft.observe((m.world.now - q.queued).Seconds())
		}
		m.finished(q, reasonError)
	}
	return true
}

// left records a client that left, and tells whether it leaves a span.
func (m *meters) left(q *sequence) (hasSpan bool) {
	switch m.world.facts.leavers {
	case leaversEndAsAborts:
		m.finished(q, reasonAbort)
	case leaversInAbortCounter:
		m.aborted(q)
		return true
	case leaversUncounted:
	}
	return false
}

func (m *meters) aborted(q *sequence) {
	m.series(m.world.facts.names.aborted).add(1)
	if q.made > 0 && !m.engine.hung {
		m.finished(q, reasonAbort)
	}
}

// step updates the gauges after a step that ran a batch of this size.
func (m *meters) step(batch int) {
	e := m.engine
	switch updates := m.world.facts.gauges; {
	case updates == atRequestEnd:
		if len(e.running) < batch {
			m.setGauges(batch)
		}
	case updates == stickOnceAborted && batch == 0:
	case updates == lingerWhenIdle && e.isEmpty():
		since := m.gaugesSet
		m.world.after(gaugeLinger, func() {
			if m.gaugesSet == since && !e.hung && !e.process.exited {
				m.setGauges(len(e.running))
			}
		})
	default:
		m.setGauges(len(e.running))
	}
}

// idleStep updates the gauges when the scheduler has found nothing to run.
func (m *meters) idleStep() {
	if updates := m.world.facts.gauges; updates == atEveryStep || (updates != atRequestEnd && !m.engine.isEmpty()) {
		m.setGauges(0)
	}
}

func (m *meters) setGauges(running int) {
	e := m.engine
	m.gaugesSet = m.world.now
	m.running.set(float64(running))
	m.waiting.set(float64(len(e.waiting)))
	m.cacheUtilization.set(min(1, float64(e.cacheUsed())/float64(e.cacheTokens)))
	deferred := 0
	if e.transfersStuck {
		deferred = len(e.waiting)
	}
	m.deferred.set(float64(deferred))
	m.forCapacity.set(float64(len(e.waiting) - deferred))
}

func (m *meters) noteScrape() {
	m.scrapedGauges = gaugeReading{set: m.gaugesSet, load: m.running.value + m.waiting.value, trueLoad: float64(len(m.engine.held()))}
}
