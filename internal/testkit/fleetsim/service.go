package fleetsim

import (
	"fmt"
	"slices"
	"time"
)

// service is one model's pods, its router and its clients.
type service struct {
	Model
	world *world
	index int
	// pods has the current one of each replica.
	pods []*pod
	// processes has every one that ever ran.
	processes []*process
	// lastScraped is when a scrape last showed any of them.
	lastScraped time.Duration
}

func newService(w *world, index int) *service {
	s := &service{Model: w.Models[index], world: w, index: index}
	s.pods = make([]*pod, s.Replicas+s.PrefillReplicas)
	for replica := range s.pods {
		s.replace(replica).start()
	}
	s.arriveEachSecond()
	return s
}

// arriveEachSecond makes a Poisson process whose rate may change at any whole second.
func (s *service) arriveEachSecond() {
	w := s.world
	if rate := w.rateAt(s.index, w.now); rate > 0 {
		for at := w.traffic.ExpFloat64() / rate; at < 1; at += w.traffic.ExpFloat64() / rate {
			w.after(time.Duration(at*float64(time.Second)), s.arrive)
		}
	}
	w.after(time.Second, s.arriveEachSecond)
}

func (s *service) arrive() {
	w := s.world
	d, clients := w.traffic, w.Clients
	choices := 1
	if d.chance(clients.ThreeChoices) && s.PrefillReplicas == 0 {
		choices = 3
	}
	c := s.newCall(choices)
	c.foundLate = d.chance(0.5)
	switch {
	case d.chance(clients.BadRequests):
		c.bad = true
	case d.chance(w.Errors.Rejected):
		c.refused = true
	case d.chance(w.Errors.Failed):
		c.failAfter = pick(d, 0, c.outputTokens/2)
	case d.chance(clients.StopButtons):
		c.stopAfter = 1 + d.IntN(max(1, c.outputTokens/2))
	case d.chance(clients.QuickCancels):
		w.after(d.between(10*time.Millisecond, 150*time.Millisecond), func() { c.leave(Stopped) })
	case d.chance(clients.Background):
		c.background = true
		for _, r := range c.requests {
			r.Background = true
		}
	}
	c.send()
}

func (s *service) newCall(choices int) *call {
	w := s.world
	w.calls++
	length := func(mean int, longer Kind) int {
		return w.traffic.around(int(float64(mean) * w.factorAt(longer, s.index, w.now)))
	}
	c := &call{
		world: w, service: s, id: w.calls, stopAfter: never, failAfter: never,
		promptTokens: length(w.Clients.PromptTokens, LongerPrompts), outputTokens: length(w.Clients.OutputTokens, LongerAnswers),
	}
	for choice := range choices {
		c.requests = append(c.requests, &Request{
			Call: c.id, Choice: choice, Model: s.Name, Arrival: w.now, PromptTokens: c.promptTokens,
			service: s, wantedTokens: c.outputTokens,
		})
	}
	return c
}

// ready lists the processes that the router sends calls to. It knows at once of one that has exited, but not of one that hangs.
func (s *service) ready(role Role) (ready []*process) {
	for _, p := range s.processes {
		if p.pod.Role == role && !p.exited && !p.draining {
			ready = append(ready, p)
		}
	}
	return ready
}

func (s *service) serves(role Role) bool {
	return slices.ContainsFunc(s.ready(role), func(p *process) bool {
		return slices.ContainsFunc(p.engines, func(e *engine) bool { return !e.hung })
	})
}

// replace gives a replica a new pod, which is scraped from now on and has yet to start.
func (s *service) replace(replica int) *pod {
	w := s.world
	w.pods++
	p := &pod{world: w, service: s, Pod: Pod{
		Name: fmt.Sprintf("%s-%d", s.Name, w.pods), Address: fmt.Sprintf("pod-%d.invalid:8000", w.pods), Model: s.Name,
	}}
	if replica >= s.Replicas {
		p.Role = Prefill
	} else if s.PrefillReplicas > 0 {
		p.Role = Decode
	}
	p.target = newTarget(p)
	s.pods[replica] = p
	return p
}

func (s *service) rollFrom(replica int, startup time.Duration) {
	if replica == len(s.pods) {
		return
	}
	old := s.pods[replica]
	successor := s.replace(replica)
	s.world.after(startup, func() {
		successor.start()
		old.drain()
		s.rollFrom(replica+1, startup)
	})
}

// settleHeld accounts for the requests that are in an engine when the run ends.
func (s *service) settleHeld() {
	for _, p := range s.processes {
		p.settleHeld(Held)
	}
}
