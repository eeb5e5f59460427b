package tally

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A group's recent counts sit in fine buckets, so that a request is added once
// and windows end close to now - lateness. As fine buckets pass that point
// they are folded into each window's own buckets, which are 1/60 of its length.

const bucketsPerWindow = 60

// Bucket holds the counts of one stretch of event time. Times are Unix nanoseconds.
type Bucket struct {
	Start int64
	// Oldest is the time of the earliest event in the bucket.
	Oldest int64
	Counts []float64
}

// buckets are sorted by Start. Stretches with no events have none.
type buckets []Bucket

// at returns the counts of the bucket that starts at start, and notes an event in it.
func (b *buckets) at(start, event int64, columns int) []float64 {
	i := len(*b) - 1
	if i > 0 && (*b)[i].Start > start {
		i-- // A batch mostly falls in the last two.
	}
	if i < 0 || (*b)[i].Start != start {
		var found bool
		i, found = slices.BinarySearchFunc(*b, start, func(b Bucket, start int64) int { return cmp.Compare(b.Start, start) })
		if !found {
			*b = slices.Insert(*b, i, Bucket{Start: start, Oldest: event, Counts: make([]float64, columns)})
		}
	}
	bucket := &(*b)[i]
	bucket.Oldest = min(bucket.Oldest, event)
	return bucket.Counts
}

// merge adds a bucket into the one of the given width that holds its start.
func (b *buckets) merge(other Bucket, width int64) {
	addTo(b.at(floor(other.Start, width), other.Oldest, len(other.Counts)), other.Counts)
}

// before counts the buckets that start before t.
func (b buckets) before(t int64) int {
	n := 0
	for n < len(b) && b[n].Start < t {
		n++
	}
	return n
}

func floor(t, width int64) int64 { return t - (t%width+width)%width }

func addTo(sum, counts []float64) {
	for i, count := range counts {
		sum[i] += count
	}
}

// window is one of a policy's windows.
type window struct {
	length time.Duration
	width  int64
	// since is when counting began.
	since int64
}

func (w window) start(end int64) int64 { return floor(end-int64(w.length), w.width) }

// fineWidth divides every window's bucket width, and keeps the fine buckets few.
func fineWidth(windows []time.Duration, lateness time.Duration) int64 {
	width := max(lateness/10, 100*time.Millisecond)
	for _, length := range windows {
		width = min(width, length/bucketsPerWindow)
	}
	return int64(width)
}

// Window is a group's counts over one window.
type Window struct {
	Length time.Duration
	Counts []float64
	// Seconds is the time to divide by for a rate; 0 while that is too short to mean anything.
	Seconds float64
}

func (w window) sum(folded, recent buckets, end int64, columns int, minRateSpan time.Duration) Window {
	sum := Window{Length: w.length, Counts: make([]float64, columns)}
	oldest := int64(math.MaxInt64)
	for _, b := range []buckets{folded, recent} {
		for _, bucket := range b[b.before(w.start(end)):b.before(end)] {
			addTo(sum.Counts, bucket.Counts)
			oldest = min(oldest, bucket.Oldest)
		}
	}
	covered := time.Duration(end - max(w.start(end), min(w.since, oldest)))
	if covered >= min(w.length, minRateSpan) {
		sum.Seconds = covered.Seconds()
	}
	return sum
}
