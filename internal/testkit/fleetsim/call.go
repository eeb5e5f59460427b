package fleetsim

import (
	"slices"
	"time"
)

const (
	chatRoute      = "/v1/chat/completions"
	responsesRoute = "/v1/responses"
	// answerAtOnce is how long a response takes that waits for no engine.
	answerAtOnce = 4 * time.Millisecond
	never        = -1
)

// call is one client's HTTP request. With separate prefill engines it has two legs, one after the other.
type call struct {
	world   *world
	service *service
	id      int
	// requests has one for each choice.
	requests                   []*Request
	promptTokens, outputTokens int

	// stopAfter and failAfter are numbers of tokens, or never.
	stopAfter, failAfter int
	bad, refused         bool
	// foundLate tells that it is found bad, or is refused, only after the 200, where the dialect does that.
	foundLate  bool
	background bool

	lastHeard time.Duration
	over      bool

	// The current leg.
	role      Role
	process   *process
	sequences []*sequence
}

func (c *call) send() {
	c.lastHeard = c.world.now
	if c.service.PrefillReplicas > 0 {
		c.startLeg(Prefill)
	} else {
		c.startLeg(Whole)
	}
	if c.world.Clients.Patience > 0 && !c.background {
		c.losePatience()
	}
}

func (c *call) startLeg(role Role) {
	w := c.world
	c.role = role
	c.sequences = nil
	ready := c.service.ready(role)
	if len(ready) == 0 {
		c.settle(TurnedAway)
		return
	}
	c.process = pick(w.routing, ready...)
	e := pick(w.routing, c.process.engines...)
	for _, r := range c.requests {
		r.Replica = c.process.pod.Name
		r.engine = e
		r.queued = w.now
		r.peerServed = c.service.serves(role)
	}
	if c.bad || c.refused {
		c.refuse(e)
		return
	}
	if c.background {
		c.process.respond(responsesRoute, "2xx", answerAtOnce)
	} else if w.facts.http == countsAtHeaders {
		c.process.respond(chatRoute, "2xx", answerAtOnce)
	}
	for _, r := range c.requests {
		q := &sequence{call: c, request: r, engine: e, wanted: c.outputTokens, toPrefill: c.promptTokens, queued: w.now}
		switch role {
		case Prefill:
			q.wanted = 1
		case Decode:
			q.toPrefill = 0
		case Whole:
		}
		c.sequences = append(c.sequences, q)
		e.enqueue(q)
	}
}

// refuse answers a call that never reaches the scheduler.
func (c *call) refuse(e *engine) {
	w := c.world
	outcome, status, code := Rejected, "5xx", 503
	if c.bad {
		outcome, status, code = CallersError, "4xx", 400
	}
	if c.foundLate && w.facts.errorsInStream {
		status = "2xx"
		c.requests[0].ErrorInStream = true
	}
	c.process.respond(chatRoute, status, answerAtOnce)
	e.meters.httpError(code)
	if c.refused {
		c.process.registry.series(w.facts.names.refusals, label{"model_name", c.service.Name}, label{"reason", "max_num_queued_reqs"}).add(1)
		if w.facts.spans == sglangSpans {
			c.process.record(&sequence{call: c, request: c.requests[0], queued: w.now}, reasonAbort)
		}
	}
	c.settle(outcome)
}

// produce gives a sequence its next token, or the error that it was to get in place of it.
func (c *call) produce(q *sequence) {
	w := c.world
	if c.role != Prefill && q.made == c.failAfter {
		if q.engine.meters.failed(q) {
			c.process.record(q, reasonError)
		}
		c.end(q, Failed)
		return
	}
	q.engine.meters.token(q)
	if q.made == 0 {
		q.firstToken = w.now
	}
	q.made++
	q.lastToken = w.now
	if c.role != Prefill {
		c.lastHeard = w.now
		q.request.FirstToken = q.firstToken
		q.request.OutputTokens = q.made
		if q.made == c.stopAfter {
			w.after(time.Millisecond, func() { c.leave(Stopped) })
		}
	}
	if q.made == q.wanted {
		q.engine.meters.finished(q, reasonLength)
		c.process.record(q, reasonLength)
		c.end(q, Met)
	}
}

// end follows the engine's last output for a sequence.
func (c *call) end(q *sequence, outcome Outcome) {
	q.ended = true
	if c.role != Prefill {
		c.world.settle(q.request, outcome)
	}
	if slices.ContainsFunc(c.sequences, func(other *sequence) bool { return !other.ended }) {
		return
	}
	q.engine.meters.choices.observe(float64(len(c.sequences)))
	c.closeResponse()
	if c.role == Prefill {
		c.startLeg(Decode)
	} else {
		c.over = true
	}
}

func (c *call) closeResponse() {
	if !c.background && c.world.facts.http == countsAtLastByte {
		c.process.respond(chatRoute, "2xx", c.world.now-c.sequences[0].queued)
	}
}

func (c *call) losePatience() {
	w := c.world
	if left := c.lastHeard + w.Clients.Patience - w.now; left > 0 && !c.over {
		w.after(left, c.losePatience)
		return
	}
	c.leave(DrivenAway)
}

func (c *call) leave(outcome Outcome) {
	if c.over {
		return
	}
	e := c.sequences[0].engine
	for _, q := range c.sequences {
		if !q.ended && e.meters.left(q) {
			c.process.record(q, reasonAbort)
		}
		q.ended = true
	}
	if c.world.facts.leavers == leaversEndAsAborts {
		e.meters.choices.observe(float64(len(c.sequences)))
	}
	e.drop()
	e.startStep()
	c.closeResponse()
	c.settle(outcome)
}

// settle gives an outcome to the choices that have none.
func (c *call) settle(outcome Outcome) {
	c.over = true
	for _, r := range c.requests {
		if r.Outcome == "" {
			c.world.settle(r, outcome)
		}
	}
}
