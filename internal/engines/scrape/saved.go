package scrape

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

// Save returns an engine's or a gateway's baselines.
func (a *Assembler) Save(id ID) stored.Engine { return a.reporters[id].save() }

// SaveServer returns those of a target's HTTP server, or nil.
func (a *Assembler) SaveServer(resource uint64) *stored.Engine {
	if server := a.targets[resource].server; server != nil {
		return new(server.save())
	}
	return nil
}

func (r *reporter) save() stored.Engine {
	saved := stored.Engine{
		Source: r.Source.Name, Labels: r.Labels,
		At: r.at, PreviousAt: r.previousAt, RestartedAt: r.restartedAt, Interval: r.interval, Scrapes: r.scrapes,
	}
	for id, s := range r.series {
		point := stored.Series{
			Role: id.role.String(), Variant: id.variant, Rank: s.rank, At: s.at, PreviousAt: s.previousAt, Start: s.start,
			Total: s.total, Delta: s.last == nil, StartIsSenders: s.startSetBySender,
		}
		for _, b := range s.last {
			if b.Count > 0 {
				point.Buckets = append(point.Buckets, stored.HistogramBucket(b))
			}
		}
		saved.Series = append(saved.Series, point)
		if s.created != 0 {
			saved.Births = append(saved.Births, stored.Birth{Role: point.Role, Variant: id.variant, Rank: s.rank, Created: s.created})
		}
	}
	return saved
}

// Restore adds an engine or a gateway, and reports whether there was room.
func (a *Assembler) Restore(id ID, from *stored.Engine, now time.Time) bool {
	if a.reporters[id] != nil || len(a.reporters) >= MaxReporters {
		return false
	}
	a.restore(a.addReporter(id), from, now)
	return true
}

// RestoreServer adds the HTTP server of a target that has been restored.
func (a *Assembler) RestoreServer(resource uint64, kind *source.Source, from *stored.Engine, now time.Time) {
	a.restore(a.targets[resource].serverOf(kind), from, now)
}

func (a *Assembler) restore(r *reporter, from *stored.Engine, now time.Time) {
	r.at, r.previousAt, r.interval = from.At, from.PreviousAt, from.Interval
	r.restartedAt, r.scrapes = from.RestartedAt, from.Scrapes
	for _, point := range from.Series {
		role, known := source.ParseRole(point.Role)
		if !known || len(r.series) == maxSeries {
			continue
		}
		s := &series{
			at: point.At, previousAt: point.PreviousAt, start: point.Start, total: point.Total, baseline: point.Total,
			rank: point.Rank, startSetBySender: point.StartIsSenders,
		}
		if !point.Delta {
			s.last = histogram.Histogram{}
		}
		for _, b := range point.Buckets {
			s.last = append(s.last, histogram.Bucket(b))
		}
		r.series[seriesID{role, point.Variant}] = s
		if s.at == r.at {
			r.roles |= 1 << role
		}
	}
	for _, birth := range from.Births {
		role, _ := source.ParseRole(birth.Role)
		if s := r.series[seriesID{role, birth.Variant}]; s != nil && s.rank == birth.Rank {
			s.created = birth.Created
		}
	}
	for name := range from.Levels {
		if role, known := source.ParseRole(name); known {
			r.roles |= 1 << role
		}
	}
	tg := r.target
	tg.countedAt, tg.scrapes = max(tg.countedAt, r.at), max(tg.scrapes, r.scrapes)
	tg.clock = clock{latest: tg.countedAt, seen: now.UnixNano()}
	a.buckets += r.keptBuckets()
}
