package stored

import (
	"errors"
	"maps"
	"math"
	"slices"
)

// Target is the baselines of the engines that share a resource.
type Target struct {
	// Resource is a hash of the resource's attributes.
	Resource uint64
	Engines  []Engine
	// Server has the series that are of no one engine.
	Server *Engine
	// HTTP is nil without the HTTP counters.
	HTTP *HTTPRule
}

// Engine is the last that was counted of one engine.
type Engine struct {
	Source string
	// Labels is a hash of the labels that name the engine, and Wanted has the attributes that chose its policies and group.
	Labels uint64
	Wanted map[string]string
	// LastSeen is by the Collector's clock, and the other times by the scrapes'.
	LastSeen, At, PreviousAt, RestartedAt, Interval int64
	Scrapes                                         int
	Series                                          []Series
	Births                                          []Birth
	// Levels are the gauges that had a value, by role.
	Levels map[string]float64
	// Behind is, by role, how many ended requests another role's series had shown first.
	Behind map[string]float64
	// TTFTMark is the highest floor of the TTFT rule; nil before it has one.
	TTFTMark *float64
	// WithToken is the requests that had a first token, and had not ended.
	WithToken float64
	Health    Health
}

// Series is the last point of a counter or histogram.
type Series struct {
	Role    string
	Variant uint64
	// Rank says which of the source's names for the role it came under.
	Rank                  int
	At, PreviousAt, Start int64
	Total                 float64
	Delta, StartIsSenders bool
	// Buckets are those that are not empty. A counter has one, with infinite bounds.
	Buckets []HistogramBucket
}

// HistogramBucket counts the observations above Lower and up to Upper, in seconds.
type HistogramBucket struct{ Lower, Upper, Count float64 }

// Birth is the _created of a series.
type Birth struct {
	Role    string
	Variant uint64
	Rank    int
	Created float64
}

// Health is whether an engine served. At is 0 for one that has none.
type Health struct {
	State                               string
	At, ProgressAt, KnownUntil, AliveAt int64
	Holding, Stuck                      bool
	FailedScrapes                       int
}

// HTTPRule is where the count of abandoned requests by the HTTP counters stood.
type HTTPRule struct {
	At      int64
	Engines int
	// Gap is how far the responses less the calls were above what had been counted; it may be negative.
	Gap, Skew, WithToken float64
	Batched              bool
}

func (t *Target) check() error {
	isCount := func(v float64) bool { return v >= 0 && v <= 1<<53 }
	sound := t.HTTP == nil || (isCount(math.Abs(t.HTTP.Gap)) && isCount(t.HTTP.Skew) && isCount(t.HTTP.WithToken))
	engines := t.Engines
	if t.Server != nil {
		engines = append(slices.Clip(engines), *t.Server)
	}
	for _, e := range engines {
		sound = sound && isCount(e.WithToken) && (e.TTFTMark == nil || isCount(math.Abs(*e.TTFTMark)))
		for _, value := range slices.Concat(slices.Collect(maps.Values(e.Levels)), slices.Collect(maps.Values(e.Behind))) {
			sound = sound && isCount(value)
		}
		for _, s := range e.Series {
			sound = sound && isCount(s.Total) && !slices.ContainsFunc(s.Buckets, func(b HistogramBucket) bool { return !isCount(b.Count) })
		}
	}
	if !sound {
		return errors.New("an engine's baseline has a number that is no count")
	}
	return nil
}
