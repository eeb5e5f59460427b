package history

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// part is what a stored series holds of a metric.
type part uint8

const (
	number part = iota
	bucket
	count
	sum
)

var histogramSuffixes = map[string]part{"_bucket": bucket, "_count": count, "_sum": sum}

// meaning is what the name of a series says.
type meaning struct {
	family string
	part   part
	// known is nil for a metric that only shows whose target it is.
	known *source.Metric
}

// meaningOf stands in for the types of metrics, which a server does not keep with its samples.
func meaningOf(name string, sources *source.Catalog) (m meaning, isRead bool) {
	isHistogram := func(known *source.Metric) bool {
		return known != nil && known.Role.IsHistogram() && known.Part == source.Whole
	}
	if known := sources.Metric(name); (known != nil && !isHistogram(known)) || sources.IsSign(name) {
		return meaning{name, number, known}, true
	}
	for suffix, part := range histogramSuffixes {
		if family, found := strings.CutSuffix(name, suffix); found && isHistogram(sources.Metric(family)) {
			return meaning{family, part, sources.Metric(family)}, true
		}
	}
	return meaning{}, false
}

// is tells whether the series holds the values of one of the roles, and not the time at which they began.
func (m meaning) is(roles ...source.Role) bool {
	return m.known != nil && m.known.Part == source.Whole && slices.Contains(roles, m.known.Role)
}

// ofServer tells that it is of the process around the engines.
func (m meaning) ofServer() bool { return m.known != nil && m.known.Shared }

// series is one of an answer.
type series struct {
	meaning
	// stored are its labels as the server has them, and labels are those less its name and bound.
	stored model.Metric
	labels model.LabelSet
	// bound is a bucket's.
	bound   float64
	samples []model.SamplePair
}

// seriesOf returns nil for one that is not read, or has no value.
func seriesOf(stream *model.SampleStream, sources *source.Catalog) *series {
	m, isRead := meaningOf(string(stream.Metric[model.MetricNameLabel]), sources)
	samples := promdata.WithoutStaleMarkers(stream.Values)
	if !isRead || len(samples) == 0 {
		return nil
	}
	s := &series{meaning: m, stored: stream.Metric, labels: model.LabelSet(stream.Metric).Clone(), samples: samples}
	delete(s.labels, model.MetricNameLabel)
	if s.part == bucket {
		var err error
		if s.bound, err = strconv.ParseFloat(string(s.labels[model.BucketLabel]), 64); err != nil || math.IsNaN(s.bound) {
			return nil
		}
		delete(s.labels, model.BucketLabel)
	}
	if s.labels[model.ExportedLabelPrefix+model.InstanceLabel] != "" {
		// It came through a relay, whose own labels took the place of the engine's.
		s.labels = promdata.WithoutExported(s.labels)
	}
	return s
}

// sameScrape is how far apart, in milliseconds, the samples of one scrape may be stamped by a sender that reads the clock for each.
const sameScrape = 20

// at returns the value in the scrape of that time.
func (s *series) at(scraped model.Time) (value float64, found bool) {
	i, _ := slices.BinarySearchFunc(s.samples, scraped, func(p model.SamplePair, at model.Time) int { return cmp.Compare(p.Timestamp, at) })
	if i == len(s.samples) || s.samples[i].Timestamp > scraped+sameScrape {
		return 0, false
	}
	return float64(s.samples[i].Value), true
}

// scrapeTimes returns the times at which any of the series has a sample.
func scrapeTimes(all []*series) (times []model.Time) {
	var previous []model.SamplePair
	for _, s := range all {
		if slices.EqualFunc(previous, s.samples, func(a, b model.SamplePair) bool { return a.Timestamp == b.Timestamp }) {
			continue
		}
		for _, sample := range s.samples {
			times = append(times, sample.Timestamp)
		}
		previous = s.samples
	}
	slices.Sort(times)
	return slices.CompactFunc(times, func(a, b model.Time) bool { return max(a-b, b-a) <= sameScrape })
}
