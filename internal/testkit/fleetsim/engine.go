package fleetsim

import (
	"slices"
	"time"
)

// sequence is one choice of a call, in one engine.
type sequence struct {
	call    *call
	request *Request
	engine  *engine
	// wanted is the tokens to make, and made those made so far.
	wanted, made int
	// toPrefill is the tokens to read before the next one can be made, and chunk those that the current step reads.
	toPrefill, chunk int
	// These are 0 until they have happened.
	queued, scheduled, firstToken, lastToken time.Duration
	ended                                    bool
}

func (q *sequence) tokens() int { return q.call.promptTokens + q.made }

// engine is one scheduler and its GPU.
type engine struct {
	world   *world
	process *process
	meters  *meters

	running, waiting []*sequence
	stepping         bool

	slowdown                      float64
	cacheTokens                   int
	hung, starved, transfersStuck bool
}

func (e *engine) held() []*sequence { return slices.Concat(e.running, e.waiting) }

func (e *engine) isEmpty() bool { return len(e.running)+len(e.waiting) == 0 }

func (e *engine) cacheUsed() (tokens int) {
	for _, q := range e.running {
		tokens += q.tokens() - q.toPrefill
	}
	return tokens
}

func (e *engine) enqueue(q *sequence) {
	e.waiting = append(e.waiting, q)
	e.startStep()
}

// drop forgets the sequences that have ended.
func (e *engine) drop() {
	hasEnded := func(q *sequence) bool { return q.ended }
	e.running = slices.DeleteFunc(e.running, hasEnded)
	e.waiting = slices.DeleteFunc(e.waiting, hasEnded)
}

func (e *engine) startStep() {
	if e.stepping || e.hung || e.process.exited {
		return
	}
	prefillTokens := e.schedule()
	if len(e.running) == 0 {
		e.meters.idleStep()
		return
	}
	model := e.world.Engine
	length := model.Step + model.PerRunning*time.Duration(len(e.running)) + model.PerPrefillToken*time.Duration(prefillTokens)
	e.stepping = true
	e.world.after(time.Duration(float64(length)*e.slowdown), e.finishStep)
}

// schedule chooses the next batch, and returns the prompt tokens in it. Running requests come first.
func (e *engine) schedule() (prefillTokens int) {
	reserved := 0
	for _, q := range e.running {
		reserved += q.tokens()
	}
	for reserved > e.cacheTokens && len(e.running) > 1 {
		reserved -= e.preemptNewest().tokens()
	}
	budget := e.world.Engine.PrefillChunk
	takeChunk := func(q *sequence) {
		q.chunk = min(q.toPrefill, budget)
		budget -= q.chunk
	}
	for _, q := range e.running {
		takeChunk(q)
	}
	for budget > 0 && e.admitsNext(reserved) {
		q := e.waiting[0]
		e.waiting = e.waiting[1:]
		e.running = append(e.running, q)
		reserved += q.tokens()
		if q.scheduled == 0 {
			q.scheduled = e.world.now
		}
		takeChunk(q)
	}
	return e.world.Engine.PrefillChunk - budget
}

func (e *engine) admitsNext(reserved int) bool {
	switch {
	case len(e.waiting) == 0 || e.transfersStuck:
		return false
	case len(e.running) == 0:
		return true
	}
	return !e.starved && len(e.running) < e.world.Engine.MaxBatch && reserved+e.waiting[0].tokens() < e.cacheTokens
}

func (e *engine) preemptNewest() *sequence {
	q := e.running[len(e.running)-1]
	e.running = e.running[:len(e.running)-1]
	e.waiting = slices.Insert(e.waiting, 0, q)
	q.toPrefill = q.tokens()
	e.meters.preemptions.add(1)
	return q
}

func (e *engine) finishStep() {
	e.stepping = false
	if e.hung || e.process.exited {
		return
	}
	batch := len(e.running)
	if e.starved && batch > 0 {
		hog := e.running[0]
		hog.wanted = max(hog.wanted, hog.made+2)
	}
	for _, q := range e.running {
		q.toPrefill -= q.chunk
		if q.toPrefill == 0 {
			q.call.produce(q)
		}
	}
	e.drop()
	e.meters.step(batch)
	e.startStep()
}
