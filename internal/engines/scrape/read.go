package scrape

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// hashOf is the same in every process, so that it can be stored. It sums, so that the order of the attributes does not matter.
func hashOf(attributes pcommon.Map, include func(key string) bool) (sum uint64) {
	for key, value := range attributes.All() {
		if include(key) {
			var digest xxhash.Digest
			digest.ResetWithSeed(xxhash.Sum64String(key))
			_, _ = digest.WriteString(value.AsString()) // It cannot fail.
			sum += digest.Sum64()
		}
	}
	return sum
}

func anyLabel(string) bool { return true }

// reader reads the points of one metric.
type reader struct {
	*Assembler
	now          time.Time
	resource     pcommon.Map
	resourceHash uint64
	scope        string
	metric       *source.Metric
	delta        bool
	// role is that of the point being read.
	role source.Role
	// shift is what the clock has taken off its time.
	shift int64
}

// Read takes the engine metrics of a batch, and changes nothing in it. Other metrics cost one look-up of their name.
func (a *Assembler) Read(metrics pmetric.Metrics, now time.Time) {
	for _, resource := range metrics.ResourceMetrics().All() {
		r := reader{Assembler: a, now: now, resource: resource.Resource().Attributes()}
		var shared []pmetric.Metric
		scraped := a.sources.NewScrape(resource)
		scraped.Follows = r.hasSource
		for _, scope := range resource.ScopeMetrics().All() {
			r.scope = scope.Scope().Name()
			for _, metric := range scope.Metrics().All() {
				if known := scraped.Metric(r.scope, metric); known != nil && known.Shared {
					shared = append(shared, metric)
				} else if known != nil && (a.Explains || known.Role != source.Preemptions) {
					r.read(known, metric)
				}
			}
		}
		// By now it is known whether the resource has an engine.
		for _, metric := range shared {
			r.read(a.sources.Metric(metric.Name()), metric)
		}
	}
}

// hasSource reports whether the resource has shown an engine of that kind before, since a scrape may come in several batches.
func (r *reader) hasSource(kind *source.Source) bool {
	resource := hashOf(r.resource, anyLabel)
	r.lock.Lock()
	defer r.lock.Unlock()
	tg := r.targets[resource]
	return tg != nil && slices.ContainsFunc(tg.reporters, func(other *reporter) bool { return other.Source == kind })
}

// selectRole sets the role for a point, and reports whether the point is to be read.
func (r *reader) selectRole(p point) (isRead bool) {
	r.role, isRead = r.metric.RoleOf(p.Attributes())
	return isRead && r.labels().Owns(r.scope, p.Attributes())
}

func (r *reader) read(known *source.Metric, metric pmetric.Metric) {
	if r.resourceHash == 0 {
		r.resourceHash = hashOf(r.resource, anyLabel)
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if known.Shared && r.targets[r.resourceHash] == nil {
		return
	}
	const delta = pmetric.AggregationTemporalityDelta
	r.metric, r.role, r.delta = known, known.Role, false
	wantsHistogram := known.Role.IsHistogram() && known.Part == source.Whole
	switch kind := metric.Type(); {
	case wantsHistogram && kind == pmetric.MetricTypeHistogram:
		r.delta = metric.Histogram().AggregationTemporality() == delta
		for _, p := range metric.Histogram().DataPoints().All() {
			if r.selectRole(p) {
				r.addWhole(p, histogram.FromExplicit(p), false)
			}
		}
	case wantsHistogram && kind == pmetric.MetricTypeExponentialHistogram:
		r.delta = metric.ExponentialHistogram().AggregationTemporality() == delta
		for _, p := range metric.ExponentialHistogram().DataPoints().All() {
			if r.selectRole(p) {
				r.addWhole(p, histogram.FromExponential(p), true)
			}
		}
	case !wantsHistogram && kind == pmetric.MetricTypeSum:
		r.delta = metric.Sum().AggregationTemporality() == delta
		r.addNumbers(metric.Sum().DataPoints())
	case !wantsHistogram && kind == pmetric.MetricTypeGauge:
		r.addNumbers(metric.Gauge().DataPoints())
	default: // It has an engine's name, and another type.
		r.points[Invalid] += int64(max(1, walk.Numbers(metric).Len()+walk.Histograms(metric).Len()))
	}
}

func (r *reader) labels() *source.Labels { return &r.metric.Source.Labels }

// point is what every kind of data point has.
type point interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
	Flags() pmetric.DataPointFlags
}

func (r *reader) addNumbers(points pmetric.NumberDataPointSlice) {
	for _, p := range points.All() {
		if !r.selectRole(p) {
			continue
		}
		value := p.DoubleValue() + float64(p.IntValue())
		usable := histogram.IsCount(value) && p.ValueType() != pmetric.NumberDataPointValueTypeEmpty && !p.Flags().NoRecordedValue()
		switch {
		case r.role.IsGauge() && r.metric.Source.Gateway: // Its requests are in some engine's load already.
		case r.role.IsGauge() && !r.delta:
			r.addGauge(p, value, usable)
		case p.Flags().NoRecordedValue():
			r.points[NoValue]++
		case !usable || r.role.IsGauge():
			r.points[Invalid]++
		case r.metric.Part == source.Whole:
			r.addWhole(p, histogram.Boundless(value), false)
		case r.metric.Part == source.Created:
			if s := r.draftOf(p, 1); s != nil {
				s.created[aliasID{r.seriesOf(p), r.metric.Rank}] = value
			}
		default:
			r.addPart(p, value)
		}
	}
}

// addGauge also records a stale marker or an impossible value, either of which ends the previous level.
func (r *reader) addGauge(p point, value float64, usable bool) {
	s := r.draftOf(p, 0)
	if s == nil {
		return
	}
	if g := &s.gauges[r.role]; !g.Given || r.metric.Rank <= g.rank {
		*g = gaugeSample{Level{Given: true, Known: usable, Value: value}, r.metric.Rank}
	}
}

func (r *reader) addWhole(p point, h histogram.Histogram, exponential bool) {
	switch {
	case p.Flags().NoRecordedValue():
		r.points[NoValue]++
	case h == nil:
		r.points[Invalid]++
	default:
		if s := r.sampleOf(p, len(h)); s != nil {
			s.whole, s.Exponential = h.InSeconds(r.metric.PerSecond), exponential
		}
	}
}

func (r *reader) addPart(p point, value float64) {
	upper, lower := boundOf(p, r.labels().UpperBound), boundOf(p, r.labels().LowerBound)
	if r.metric.Part == source.Buckets && (math.IsNaN(upper) || math.IsInf(upper, 0)) {
		r.points[Invalid]++
		return
	}
	s := r.sampleOf(p, 1)
	if s == nil {
		return
	}
	if s.parts == nil {
		s.parts = &histogram.Parts{Buckets: map[float64]histogram.Bucket{}}
	}
	if r.metric.Part == source.Count {
		s.parts.Count, s.parts.HasCount = value, true
	} else if len(s.parts.Buckets) < histogram.MaxBuckets {
		s.parts.Buckets[upper] = histogram.Bucket{Lower: lower, Upper: upper, Count: value}
	}
}

// boundOf reads a bound as a number, so that "2" and "2.0" are one bucket. It is NaN if there is none.
func boundOf(p point, key string) float64 {
	if value, found := p.Attributes().Get(key); found {
		if bound, err := strconv.ParseFloat(value.AsString(), 64); err == nil {
			return bound
		}
	}
	return math.NaN()
}

func (r *reader) seriesOf(p point) seriesID {
	if r.metric.Shared {
		return seriesID{r.role, hashOf(p.Attributes(), anyLabel)}
	}
	return seriesID{r.role, hashOf(p.Attributes(), r.labels().IsVariant)}
}

// sampleOf returns where to put the point's counts. It returns nil if there is no room, or the series has come under a preferred name.
func (r *reader) sampleOf(p point, buckets int) *sample {
	s := r.draftOf(p, buckets)
	if s == nil {
		return nil
	}
	id := r.seriesOf(p)
	switch known := s.samples[id]; {
	case known == nil:
	case known.rank == r.metric.Rank && (r.metric.Part != source.Whole || known.whole == nil):
		known.points++
		return known
	case known.rank <= r.metric.Rank:
		r.leaveOut(s, 1, Repeated)
		return nil
	default:
		r.leaveOut(s, known.points, Repeated)
	}
	added := &sample{points: 1, rank: r.metric.Rank, delta: r.delta, start: source.UnixNanos(p.StartTimestamp())}
	if r.delta && added.start != 0 {
		added.start -= r.shift
	}
	added.Traits = Traits{Repeats: r.metric.Repeats, Ending: r.metric.Source.EndingOf(p.Attributes()), AnyEnding: r.metric.AnyEnding}
	s.samples[id] = added
	return added
}

// draftOf returns the draft that the point belongs to, or nil.
func (r *reader) draftOf(p point, buckets int) *draft {
	var from *reporter
	if r.buckets+buckets <= MaxBuckets {
		from = r.reporterOf(p)
	}
	if from == nil {
		r.points[OverLimit]++
		return nil
	}
	stamp := source.UnixNanos(p.Timestamp())
	if stamp == 0 {
		stamp = r.now.UnixNano()
	}
	at := from.target.clock.adjust(stamp, r.now.UnixNano())
	r.shift = stamp - at
	pending := r.pendingAt(from, at)
	if pending == nil {
		r.points[OutOfOrder]++
		return nil
	}
	pending.touched, from.heard = r.now, r.now
	d := pending.draftOf(from)
	// A gateway's series appear with their first use, on a server that is already known. So do rejections, which have no rank's label.
	d.onFirstUse = d.onFirstUse || r.role == source.Rejected || from.Source.Gateway
	d.newBuckets += buckets
	d.points++
	r.buckets += buckets
	return d
}

// reporterOf returns whose the point is, or nil if there is no room for another.
func (r *reader) reporterOf(p point) *reporter {
	if r.metric.Shared {
		return r.targets[r.resourceHash].serverOf(r.metric.Source)
	}
	id := ID{r.metric.Source, r.resourceHash, hashOf(p.Attributes(), r.labels().NamesEngine)}
	found := r.reporters[id]
	if found == nil && len(r.reporters) < MaxReporters {
		found = r.addReporter(id)
	}
	if found != nil && !found.described {
		found.described = true
		r.listener.Describe(id, r.resource, p.Attributes())
	}
	return found
}
