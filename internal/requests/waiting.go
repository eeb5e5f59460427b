package requests

import (
	"slices"
	"sync"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/join"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// waiting is the live join: client requests that wait for their server span, and server spans that came first.
type waiting struct {
	limits

	mu    sync.Mutex
	index join.Index
	// Both are in the order of arrival.
	clients []waitingClient
	servers []waitingServer
}

type waitingClient struct {
	*held
	ticket join.Ticket
}

type waitingServer struct {
	since  time.Time
	ticket join.Ticket
}

// peek returns a client's observation with whatever has come for it so far.
func (w *waiting) peek(client *source.Request) *judge.Observation {
	w.mu.Lock()
	defer w.mu.Unlock()
	o, ticket := client.Observation, w.index.AddClient(client)
	ticket.Complete(&o)
	w.index.Release(ticket)
	return &o
}

// addClient returns any request that has to be counted now, to make room.
func (w *waiting) addClient(h *held) []*held {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clients = append(w.clients, waitingClient{h, w.index.AddClient(&h.request)})
	h.request.JoinID = ""
	return w.makeRoom()
}

// addServer returns the same as addClient.
func (w *waiting) addServer(server *source.Request, now time.Time) []*held {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.servers = append(w.servers, waitingServer{now, w.index.AddServer(server)})
	return w.makeRoom()
}

// makeRoom takes from the longer queue, so that a flood of one kind cannot push out the other.
func (w *waiting) makeRoom() []*held {
	switch {
	case len(w.clients)+len(w.servers) <= w.maxPending:
		return nil
	case len(w.servers) >= len(w.clients):
		w.dropServer()
		return nil
	default:
		oldest := w.clients[0]
		w.clients[0], w.clients = waitingClient{}, w.clients[1:]
		return []*held{w.finish(oldest)}
	}
}

func (w *waiting) dropServer() {
	w.index.Release(w.servers[0].ticket)
	w.servers[0], w.servers = waitingServer{}, w.servers[1:]
}

func (w *waiting) finish(c waitingClient) *held {
	c.ticket.Complete(&c.request.Observation)
	w.index.Release(c.ticket)
	return c.held
}

// settle returns the requests to count. One that has its span still waits a little, in case it has a second.
func (w *waiting) settle(now time.Time, all bool) (due []*held) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clients = slices.DeleteFunc(w.clients, func(c waitingClient) bool {
		waited := now.Sub(c.since)
		if !all && waited < w.timeout && (waited < w.quiet || !c.ticket.Found()) {
			return false
		}
		due = append(due, w.finish(c))
		return true
	})
	for len(w.servers) > 0 && now.Sub(w.servers[0].since) >= w.timeout {
		w.dropServer()
	}
	return due
}
