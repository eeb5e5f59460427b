package stored

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
)

// Check refuses a state that no release can have written.
func (s *State) Check() error {
	for i := range s.Sheets {
		if err := s.Sheets[i].check(); err != nil {
			return err
		}
	}
	for i := range s.Availability {
		if err := s.Availability[i].check(); err != nil {
			return err
		}
	}
	for i := range s.Targets {
		if err := s.Targets[i].check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Policy) check() error {
	badRow := func(row []float64) bool {
		return len(row) > len(s.Columns) || slices.ContainsFunc(row, func(v float64) bool { return v < 0 || math.IsNaN(v) || math.IsInf(v, 0) })
	}
	badBuckets := func(list []Bucket) bool {
		return slices.ContainsFunc(list, func(b Bucket) bool { return badRow(b.Counts) })
	}
	for _, g := range s.Groups {
		if len(g.Windows) != len(s.Windows) || badRow(g.Totals) || badRow(g.Delivered.Totals) ||
			badBuckets(g.Recent) || slices.ContainsFunc(g.Windows, badBuckets) {
			return errors.New("a group's counts do not fit its policy")
		}
	}
	return nil
}

func areCounts(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !histogram.IsCount(v) })
}

func (a *Availability) check() error {
	badTraffic := func(t Traffic) bool { return !areCounts(math.Abs(t.Arrived), math.Abs(t.ArrivedServed), t.Serving) }
	badOutage := func(o Outage) bool { return !areCounts(o.Rate, o.Sample, math.Abs(o.Arrived), o.Expected, o.Found) }
	if slices.ContainsFunc(a.Traffic, badTraffic) || slices.ContainsFunc(a.Outages, badOutage) {
		return errors.New("a group's outage has a number that is no count")
	}
	return nil
}

func (t *Target) check() error {
	sound := (t.HTTP == nil || t.HTTP.isSound()) && (t.Server == nil || t.Server.isSound())
	for i := range t.Engines {
		sound = sound && t.Engines[i].isSound()
	}
	if !sound {
		return errors.New("an engine's baseline has a number that is no count")
	}
	return nil
}

func (h *HTTPRule) isSound() bool {
	return areCounts(math.Abs(h.Gap), h.Skew, h.WithToken, h.Shown, h.Early, h.Noted, h.HeldAtStart)
}

func (e *Engine) isSound() bool {
	h := &e.Held
	counts := []float64{
		e.WithToken, math.Abs(e.TTFTOpen),
		h.Shown, h.Running, h.LeftAtStop, h.LeftSinceMoved, h.Parked, h.Holders, h.Doubtful, h.Choices, h.Started, h.Departed,
	}
	if e.TTFTMark != nil {
		counts = append(counts, math.Abs(*e.TTFTMark))
	}
	for _, m := range h.Marks {
		counts = append(counts, m.Arrived)
	}
	counts = slices.AppendSeq(counts, maps.Values(e.Levels))
	counts = slices.AppendSeq(counts, maps.Values(e.Behind))
	for _, s := range e.Series {
		counts = append(counts, s.Total)
		for _, b := range s.Buckets {
			counts = append(counts, b.Count)
		}
	}
	return areCounts(counts...)
}
