// Package promdata knows how Prometheus stores what it scrapes: its times, its labels and its histograms.
// The readers of files, of engines' histories and of Collectors' counts share it.
package promdata

import (
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
)

const (
	// LookBack is how long a query repeats a series's last sample, unless a stale marker follows that.
	LookBack = 5 * time.Minute
	// CommonInterval is what most scrapers are set to.
	CommonInterval = 15 * time.Second
	// lag is how long a sample may take to show in a server's answers, or a process to restart.
	lag = time.Minute
)

// UsualInterval returns the time between scrapes, or 0 for fewer than two. Lost scrapes lengthen some, so it takes a low one.
func UsualInterval(times []model.Time) time.Duration {
	if len(times) < 2 {
		return 0
	}
	intervals := make([]time.Duration, len(times)-1)
	for i := range intervals {
		intervals[i] = times[i+1].Sub(times[i])
	}
	slices.Sort(intervals)
	return intervals[len(intervals)/3]
}

// IsGap tells that at least two scrapes are missing from a silence.
func IsGap(silence, interval time.Duration) bool {
	return scrape.IsGap(int64(silence), int64(interval))
}

// IsHole tells that a gap is too long for a restart or a late sample to explain.
func IsHole(silence, interval time.Duration) bool { return IsGap(silence-lag, interval) }

// WithoutStaleMarkers removes them in place. VictoriaMetrics lists them among the samples.
func WithoutStaleMarkers(samples []model.SamplePair) []model.SamplePair {
	return slices.DeleteFunc(samples, func(s model.SamplePair) bool { return math.IsNaN(float64(s.Value)) })
}
