package dedupe

import (
	"testing"
	"time"
)

// The table's last step of growth is the longest that it makes a batch wait.
func BenchmarkLongestCheckWhileFilling(b *testing.B) {
	const capacity, batch = 1_000_000, 128
	items, repeated := make([]Fingerprint, batch), make([]bool, batch)
	var longest time.Duration
	for b.Loop() {
		set := New(time.Hour, capacity)
		for first := 0; first < capacity; first += batch {
			for i := range items {
				items[i] = Fingerprint(mix(uint64(first + i)))
			}
			start := time.Now()
			set.Check(items, repeated, start)
			longest = max(longest, time.Since(start))
		}
	}
	b.ReportMetric(longest.Seconds()*1000, "ms-longest")
}
