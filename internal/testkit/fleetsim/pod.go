package fleetsim

import (
	"slices"
	"time"
)

const (
	// gracePeriod is how long a pod may drain before it is killed.
	gracePeriod = time.Minute
	// discoveryLag is how long a deleted pod stays a target.
	discoveryLag = 3 * time.Second
)

// RoleKey is the resource attribute that has a pod's Role, on its spans and its scrapes.
const RoleKey = "llm-d.ai/role"

// Role is the part of a request that a pod serves.
type Role string

// The roles.
const (
	Whole   Role = ""
	Prefill Role = "prefill"
	Decode  Role = "decode"
)

// Pod says where telemetry comes from.
type Pod struct {
	Name, Address, Model string
	Role                 Role
}

// pod is one address, at which processes run one after the other.
type pod struct {
	Pod
	world     *world
	service   *service
	target    *target
	processes []*process
	deleted   bool
}

// process is one life of a server: its engines, its counters and its unsent spans.
type process struct {
	world    *world
	pod      *pod
	id       int
	engines  []*engine
	registry registry
	unsent   []span

	draining, exited bool
	// firstScraped and lastScraped are the scrapes that saw it alive. They are 0 if none did.
	started, exitedAt, firstScraped, lastScraped time.Duration
}

// live returns the running process, or nil.
func (p *pod) live() *process {
	if len(p.processes) == 0 || p.processes[len(p.processes)-1].exited {
		return nil
	}
	return p.processes[len(p.processes)-1]
}

func (p *pod) engines(lastOnly bool) []*engine {
	live := p.live()
	switch {
	case live == nil:
		return nil
	case lastOnly:
		return live.engines[len(live.engines)-1:]
	}
	return live.engines
}

func (p *pod) start() {
	if p.deleted || p.live() != nil {
		return
	}
	w := p.world
	w.processes++
	started := &process{world: w, pod: p, id: w.processes, registry: registry{world: w}, started: w.now}
	for rank := range p.service.Ranks {
		e := &engine{world: w, process: started, slowdown: 1, cacheTokens: w.Engine.CacheTokens}
		e.meters = newMeters(e, rank)
		started.engines = append(started.engines, e)
	}
	if w.facts.http != noHTTPCounters {
		started.registry.series(httpDuration)
	}
	p.processes = append(p.processes, started)
	p.service.processes = append(p.service.processes, started)
}

// kill ends the process at once. Its requests and its unsent spans are lost.
func (p *pod) kill() {
	if live := p.live(); live != nil {
		live.exited = true
		live.exitedAt = p.world.now
		live.unsent = nil
		live.settleHeld(Killed)
	}
}

// remove deletes the pod. Ray's agent belongs to the node, and stays.
func (p *pod) remove() {
	p.deleted = true
	if !p.world.facts.behindAgent {
		p.world.after(discoveryLag, func() { p.target.gone = true })
	}
}

// drain takes no more calls, finishes those that it has, sends its spans and exits.
func (p *pod) drain() {
	live := p.live()
	if live == nil {
		p.remove()
		return
	}
	live.draining = true
	deadline := p.world.now + gracePeriod
	var exitIfDone func()
	exitIfDone = func() {
		busy := slices.ContainsFunc(live.engines, func(e *engine) bool { return !e.isEmpty() })
		if (busy || len(live.unsent) > 0) && p.world.now < deadline {
			p.world.after(time.Second, exitIfDone)
			return
		}
		p.kill()
		p.remove()
	}
	exitIfDone()
}

func (p *process) settleHeld(outcome Outcome) {
	for _, e := range p.engines {
		for _, q := range e.held() {
			q.call.settle(outcome)
		}
	}
}

// respond counts an HTTP response.
func (p *process) respond(route, status string, took time.Duration) {
	if p.world.facts.http == noHTTPCounters {
		return
	}
	p.registry.series(httpRequests, label{"handler", route}, label{"method", "POST"}, label{"status", status}).add(1)
	p.registry.series(httpDuration).observe(took.Seconds())
}
