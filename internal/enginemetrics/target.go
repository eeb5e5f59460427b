package enginemetrics

import (
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// target is the engines that share a resource, which for Prometheus is one server's /metrics page.
type target struct {
	engines []*engine
	// server holds the series that are of no one engine; nil until there are any.
	server *engine
	http   httpRule
	clock  clock
	// Some engines label their load and their counts differently. These say what the counts with no load beside them show.
	hasLoad, hasCounts   bool
	tokensAt, progressAt int64
	// anyProgressAt is when any engine last counted a token.
	anyProgressAt int64
	// answeredAt is the last scrape that any engine answered.
	answeredAt int64
}

func newEngine(id engineID, g *target) *engine {
	return &engine{engineID: id, target: g, series: map[seriesID]*series{}, created: map[aliasID]float64{}}
}

func (g *target) serverOf(kind *source.Source) *engine {
	if g.server == nil {
		g.server = newEngine(engineID{kind: kind}, g)
	}
	return g.server
}

// members returns the engines, and the server's own series last.
func (g *target) members() []*engine {
	if g.server == nil {
		return g.engines
	}
	return append(slices.Clip(g.engines), g.server)
}

// scrapesBefore counts the earlier scrapes of the best-known engine of a kind.
func (g *target) scrapesBefore(kind *source.Source, at int64) (most int) {
	for _, e := range g.engines {
		if e.kind != kind {
			continue
		}
		earlier := e.scrapes
		if e.settledAt >= at {
			earlier--
		}
		for _, s := range e.pending {
			if s.at > e.settledAt && s.at < at {
				earlier++
			}
		}
		most = max(most, earlier)
	}
	return most
}

// httpSeenAt is the last scrape that had the HTTP counters. After a restart they have no series until the first response.
func (g *target) httpSeenAt() int64 {
	at := g.server.seenAt(source.Answered, source.ServerErrors)
	if g.http.at != 0 {
		at = max(at, g.server.seenAt(source.HTTPDuration))
	}
	return at
}

// previousHTTPAt is the scrape with HTTP counters before the last.
func (g *target) previousHTTPAt() int64 {
	return g.server.previousSeenAt(source.Answered, source.ServerErrors, source.HTTPDuration)
}

// behindHTTPCounters returns the engines whose abandoned requests the server's HTTP counters show, if it has any.
func (g *target) behindHTTPCounters() (engines []*engine, counted bool) {
	if g.server == nil || g.httpSeenAt() == 0 {
		return nil, false
	}
	for _, e := range g.engines {
		if seen := e.seenAt(source.E2E, source.Calls); e.kind.BehindHTTPCounters && seen != 0 && seen >= g.previousHTTPAt() {
			if e.previousSeenAt(source.E2E, source.Calls) > g.httpSeenAt() {
				return nil, false
			}
			engines = append(engines, e)
		}
	}
	return engines, len(engines) > 0
}
