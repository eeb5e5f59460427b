package collected

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// switchScrapersAfter is longer than a scrape takes. Two scrapers' samples that are closer may have been answered in the other order, which would look like a reset.
	switchScrapersAfter = 30 * time.Second
	// forgetAfter bounds the counters that are followed, as Collectors come and go.
	forgetAfter = 24 * time.Hour
)

// counter is one of a Collector, however many scrapers keep a copy of it.
type counter struct {
	gain Gain
	// copy is the one that gave the last sample.
	copy model.Fingerprint
	last model.SamplePair
}

// counters turns samples into gains. A counter's fall is a reset.
type counters struct {
	reader
	byKey map[model.Fingerprint]*counter
	// unplaced tells of counts that may be from before the period.
	unplaced string
	// resets have, for each scrape that showed one, the time since the scrape before. What was counted in between is lost.
	resets map[model.Time]time.Duration
}

type sample struct {
	model.SamplePair
	copy model.Fingerprint
}

func newCounters(r reader) *counters {
	return &counters{reader: r, byKey: map[model.Fingerprint]*counter{}, resets: map[model.Time]time.Duration{}}
}

// take takes pages in order.
func (c *counters) take(matrix model.Matrix, upTo time.Time) {
	samples := map[model.Fingerprint][]sample{}
	for _, series := range matrix {
		gain, isRead := c.meaningOf(series.Metric)
		if !isRead {
			continue
		}
		key, copyKey := withoutScrapers(series.Metric), series.Metric.Fingerprint()
		c.byKey[key] = cmp.Or(c.byKey[key], &counter{gain: gain})
		for _, pair := range series.Values {
			samples[key] = append(samples[key], sample{pair, copyKey})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(samples)) {
		slices.SortFunc(samples[key], func(a, b sample) int {
			return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.copy, b.copy))
		})
		for _, s := range samples[key] {
			c.follow(c.byKey[key], s)
		}
	}
	maps.DeleteFunc(c.byKey, func(_ model.Fingerprint, one *counter) bool { return upTo.Sub(one.last.Timestamp.Time()) > forgetAfter })
}

func (c *counters) follow(one *counter, s sample) {
	before := one.last
	if s.copy != one.copy && s.Timestamp.Sub(before.Timestamp) < switchScrapersAfter {
		return
	}
	one.copy, one.last = s.copy, s.SamplePair
	gain := one.gain
	gain.At, gain.Count = s.Timestamp.Time(), float64(s.Value)
	if s.Value >= before.Value {
		gain.Count -= float64(before.Value)
	} else if gain.At.After(c.From) {
		c.resets[s.Timestamp] = gain.At.Sub(later(before.Timestamp.Time(), c.From))
	}
	switch {
	case !gain.At.After(c.From) || gain.Count <= 0:
	case before.Timestamp == 0:
		// A Collector shows zeros first, so the server has missed this one's start.
		c.unplaced = cmp.Or(c.unplaced, "a counter is first seen at "+clockTime(gain.At)+", when it had already counted")
	default:
		c.Add(gain)
	}
}

// withoutScrapers is the same for each scraper's copy of a series, and for series that differ only in the other labels.
func withoutScrapers(metric model.Metric, others ...model.LabelName) model.Fingerprint {
	key := promdata.WithoutScrapers(model.LabelSet(metric))
	for _, name := range others {
		delete(key, name)
	}
	return key.Fingerprint()
}

func (c *counters) meaningOf(metric model.Metric) (gain Gain, isRead bool) {
	by, knownSeenBy := parse(metric[seenByLabel], tally.NumSeenBy)
	outcome, knownOutcome := parse(metric[outcomeLabel], tally.NumOfferedOutcomes)
	gain = Gain{Group: selector.Overflow, By: by, Outcome: outcome, Criterion: tally.Joint}
	if key := string(metric[criterionLabel]); key != "" {
		if gain.Criterion = slices.IndexFunc(c.Policy.Criteria, func(one policy.Criterion) bool { return one.Key.String() == key }); gain.Criterion < 0 {
			return gain, false
		}
	}
	if metric[promdata.OverflowLabel] == "" || len(c.dimensions) == 0 {
		var values []string
		for _, name := range c.dimensions {
			values = append(values, valueOf(model.LabelSet(metric), name))
		}
		gain.Group = selector.GroupOf(values...)
	}
	return gain, knownSeenBy && knownOutcome
}

// valueOf allows for a label that was renamed, as it clashed with one of the target's.
func valueOf(series model.LabelSet, name model.LabelName) string {
	return string(cmp.Or(series[model.ExportedLabelPrefix+name], series[name]))
}

type enumeration interface {
	tally.SeenBy | tally.OfferedOutcome
	String() string
}

func parse[T enumeration](text model.LabelValue, count T) (value T, found bool) {
	for ; value < count; value++ {
		if value.String() == string(text) {
			return value, true
		}
	}
	return 0, false
}

func dimensionLabels(dimensions []string) (names []model.LabelName, err error) {
	for _, dimension := range dimensions {
		name, err := promdata.DimensionLabel(dimension)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
