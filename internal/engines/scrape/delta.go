package scrape

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// ID identifies an engine, data-parallel rank or gateway. Both numbers are hashes of attributes.
type ID struct {
	Source           *source.Source
	Resource, Labels uint64
}

// Scrape is what one target said at one time. Times are Unix nanoseconds.
type Scrape struct {
	Resource uint64
	At       int64
	// Seen is when it came, by our clock.
	Seen time.Time
	// Up is the scraper's up metric: whether the target answered.
	Up Level
	// Server has the HTTP server's counts; nil without any.
	Server *Delta
	// Deltas are of its engines and gateways.
	Deltas []*Delta
	// Stale are those whose counts were older than what had been counted, and are left out.
	Stale []ID
}

// Delta is what one engine, gateway or HTTP server has gained since its last scrape, and how its gauges stand.
type Delta struct {
	ID
	// From is the previous scrape, or 0 for none. Usual is the interval before that one, or 0.
	From, At, Usual int64
	// Born is when the process began; 0 if unknown.
	Born       int64
	Continuity Continuity
	// Misaligned is true if its counts do not all cover the time from From to At.
	Misaligned bool
	// TooManySeries is true if some series were left out, and ScrapedTwice if it seems to be scraped under other labels too.
	TooManySeries, ScrapedTwice bool
	Gains                       []Gain
	Levels                      [source.NumRoles]Level
	// Points is the number of data points that it was made from.
	Points int64
}

// Traits are what a series's name and labels say of its counts.
type Traits struct {
	// Repeats is how many times each observation is recorded.
	Repeats float64
	Ending  source.Ending
	// AnyEnding is true if the series includes failed requests, and has no label for them.
	AnyEnding   bool
	Exponential bool
}

// Gain is what one series added.
type Gain struct {
	Role source.Role
	Traits
	Counts histogram.Histogram
	// Total is the series's count in all.
	Total float64
	// Baseline is true if the series is seen for the first time, and that what it had by then is not counted.
	Baseline bool
}

// Level is a gauge. One that is Given and not Known had a stale marker, or an impossible value.
type Level struct {
	Given, Known bool
	Value        float64
}

// isDown is for the up metric. It reports a failed scrape, or a removed target.
func (l Level) isDown() bool { return l.Given && (!l.Known || l.Value == 0) }

// Failed reports whether the target did not answer, or was removed.
func (s *Scrape) Failed() bool { return s.Up.isDown() }

// Restarted reports whether the counts began anew.
func (d *Delta) Restarted() bool { return d.Continuity.isRestart() }

// AfterGap reports whether at least two scrapes before this one are missing.
func (d *Delta) AfterGap() bool { return IsGap(d.At-d.From, d.Usual) }

// IsGap reports whether a stretch of time is long enough for two scrapes in a row to be missing from it.
func IsGap(length, interval int64) bool { return interval > 0 && 2*length > 5*interval }

// Has reports whether any series has one of the roles.
func (d *Delta) Has(roles ...source.Role) bool {
	return d.sum(roles, func(*Gain) float64 { return 1 }) > 0
}

// Gained returns what the series of those roles added.
func (d *Delta) Gained(roles ...source.Role) float64 {
	return d.sum(roles, func(g *Gain) float64 { return g.Counts.Total() })
}

// Total returns their counts in all.
func (d *Delta) Total(roles ...source.Role) float64 {
	return d.sum(roles, func(g *Gain) float64 { return g.Total })
}

func (d *Delta) sum(roles []source.Role, value func(*Gain) float64) (sum float64) {
	for i := range d.Gains {
		for _, role := range roles {
			if d.Gains[i].Role == role {
				sum += value(&d.Gains[i])
			}
		}
	}
	return sum
}

// Observed concatenates the new observations of a role's histograms.
func (d *Delta) Observed(role source.Role) (all histogram.Histogram) {
	for i := range d.Gains {
		if d.Gains[i].Role == role {
			all = all.With(d.Gains[i].Counts)
		}
	}
	return all
}

// Level returns a gauge's value, or 0.
func (d *Delta) Level(role source.Role) float64 {
	if !d.Levels[role].Known {
		return 0
	}
	return d.Levels[role].Value
}

// HasLoad reports whether a load gauge has a value.
func (d *Delta) HasLoad() bool {
	return d.Levels[source.Running].Known || d.Levels[source.Waiting].Known
}

// Held returns the requests that the gauges show.
func (d *Delta) Held() float64 {
	return d.Level(source.Running) + d.Level(source.Waiting) + d.Level(source.Swapped)
}
