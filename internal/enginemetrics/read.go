package enginemetrics

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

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
	*Tracker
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
func (t *Tracker) Read(metrics pmetric.Metrics, now time.Time) {
	for _, resource := range metrics.ResourceMetrics().All() {
		r := reader{Tracker: t, now: now, resource: resource.Resource().Attributes()}
		var shared []pmetric.Metric
		page := t.sources.NewPage(resource)
		page.Follows = r.follows
		for _, scope := range resource.ScopeMetrics().All() {
			r.scope = scope.Scope().Name()
			for _, metric := range scope.Metrics().All() {
				if known := page.Metric(r.scope, metric); known != nil && known.Shared {
					shared = append(shared, metric)
				} else if known != nil {
					r.read(known, metric)
				}
			}
		}
		// By now it is known whether the resource has an engine.
		for _, metric := range shared {
			r.read(t.sources.Metric(metric.Name()), metric)
		}
	}
}

// follows tells whether the resource has shown an engine of that kind before, since a page may come in several batches.
func (r *reader) follows(kind *source.Source) bool {
	resource := hashOf(r.resource, anyLabel)
	r.mu.Lock()
	defer r.mu.Unlock()
	g := r.targets[resource]
	return g != nil && slices.ContainsFunc(g.engines, func(e *engine) bool { return e.kind == kind })
}

// takes finds the point's role, and tells whether it is read.
func (r *reader) takes(p point) (isRead bool) {
	r.role, isRead = r.metric.RoleOf(p.Attributes())
	return isRead && r.labelTable().Owns(r.scope, p.Attributes())
}

func (r *reader) read(known *source.Metric, metric pmetric.Metric) {
	if r.resourceHash == 0 {
		r.resourceHash = hashOf(r.resource, anyLabel)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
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
			if r.takes(p) {
				r.addWhole(p, fromExplicit(p), false)
			}
		}
	case wantsHistogram && kind == pmetric.MetricTypeExponentialHistogram:
		r.delta = metric.ExponentialHistogram().AggregationTemporality() == delta
		for _, p := range metric.ExponentialHistogram().DataPoints().All() {
			if r.takes(p) {
				r.addWhole(p, fromExponential(p), true)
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

func (r *reader) labelTable() *source.Labels { return &r.metric.Source.Labels }

// point is what every kind of data point has.
type point interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
	Flags() pmetric.DataPointFlags
}

func (r *reader) addNumbers(points pmetric.NumberDataPointSlice) {
	for _, p := range points.All() {
		if !r.takes(p) {
			continue
		}
		value := p.DoubleValue() + float64(p.IntValue())
		usable := isCount(value) && p.ValueType() != pmetric.NumberDataPointValueTypeEmpty && !p.Flags().NoRecordedValue()
		switch {
		case r.role.IsGauge() && r.metric.Source.Gateway: // Its requests are in some engine's load already.
		case r.role.IsGauge() && !r.delta:
			r.addGauge(p, value, usable)
		case p.Flags().NoRecordedValue():
			r.points[NoValue]++
		case !usable || r.role.IsGauge():
			r.points[Invalid]++
		case r.metric.Part == source.Whole:
			r.addWhole(p, boundless(value), false)
		case r.metric.Part == source.Created:
			if s := r.scrapeOf(p, 1); s != nil {
				s.created[aliasID{r.seriesOf(p), r.metric.Rank}] = value
			}
		default:
			r.addPart(p, value)
		}
	}
}

// addGauge also takes a stale marker or nonsense, which end the level before.
func (r *reader) addGauge(p point, value float64, usable bool) {
	s := r.scrapeOf(p, 0)
	if s == nil {
		return
	}
	if g := &s.gauges[r.role]; !g.given || r.metric.Rank <= g.rank {
		*g = gaugeSample{given: true, usable: usable, rank: r.metric.Rank, value: value}
	}
}

func (r *reader) addWhole(p point, h histogram, exponential bool) {
	switch {
	case p.Flags().NoRecordedValue():
		r.points[NoValue]++
	case h == nil:
		r.points[Invalid]++
	default:
		if s := r.sampleOf(p, len(h)); s != nil {
			s.whole, s.exponential = h.inSeconds(r.metric.PerSecond), exponential
		}
	}
}

func (r *reader) addPart(p point, value float64) {
	upper, lower := boundOf(p, r.labelTable().UpperBound), boundOf(p, r.labelTable().LowerBound)
	if r.metric.Part == source.Buckets && math.IsNaN(upper-upper) {
		r.points[Invalid]++
		return
	}
	s := r.sampleOf(p, 1)
	if s == nil {
		return
	}
	if s.parts == nil {
		s.parts = &parts{buckets: map[float64]bucket{}}
	}
	if r.metric.Part == source.Count {
		s.parts.count, s.parts.hasCount = value, true
	} else if len(s.parts.buckets) < maxBuckets {
		s.parts.buckets[upper] = bucket{lower, upper, value}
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
	return seriesID{r.role, hashOf(p.Attributes(), r.labelTable().IsVariant)}
}

// sampleOf returns where to put the point's counts; nil if there is no room, or a preferred name is there.
func (r *reader) sampleOf(p point, weight int) *sample {
	s := r.scrapeOf(p, weight)
	if s == nil {
		return nil
	}
	id := r.seriesOf(p)
	switch held := s.samples[id]; {
	case held == nil:
	case held.rank == r.metric.Rank && (r.metric.Part != source.Whole || held.whole == nil):
		held.points++
		return held
	case held.rank == r.metric.Rank:
		r.points[Repeated], s.points = r.points[Repeated]+1, s.points-1
		return held
	case held.rank < r.metric.Rank:
		r.points[Repeated], s.points = r.points[Repeated]+1, s.points-1
		return nil
	default:
		r.points[Repeated], s.points = r.points[Repeated]+held.points, s.points-held.points
	}
	added := &sample{points: 1, rank: r.metric.Rank, repeats: r.metric.Repeats, delta: r.delta, start: source.UnixNanos(p.StartTimestamp())}
	if r.delta && added.start != 0 {
		added.start -= r.shift
	}
	ending := r.metric.Source.EndingOf(p.Attributes())
	added.failure, added.aborted = ending == source.EndedInError, ending == source.ClientLeft
	added.anyEnding = r.metric.AnyEnding
	s.samples[id] = added
	return added
}

// scrapeOf returns the pending scrape that the point belongs to, or nil.
func (r *reader) scrapeOf(p point, weight int) *scrape {
	var e *engine
	var isNew bool
	if r.held+weight <= maxHeld {
		e, isNew = r.engineOf(p)
	}
	if e == nil {
		r.warnFull()
		r.points[OverLimit]++
		return nil
	}
	stamp := cmp.Or(source.UnixNanos(p.Timestamp()), r.now.UnixNano())
	at := e.target.clock.place(stamp, r.now.UnixNano())
	// A gateway's series appear with their first use, on a server that is already known. So do rejections, which have no rank's label.
	if r.shift = stamp - at; isNew && (r.role == source.Rejected || e.kind.Gateway) {
		e.scrapes = e.target.scrapesBefore(e.kind, at)
	}
	s := r.pendingAt(e, at)
	if s == nil {
		r.points[OutOfOrder]++
		return nil
	}
	s.touched, s.weight, s.points, r.held = r.now, s.weight+weight, s.points+1, r.held+weight
	return s
}

// engineOf returns the engine that the point is of, or nil if there is no room for another.
func (r *reader) engineOf(p point) (e *engine, isNew bool) {
	if r.metric.Shared {
		return r.targets[r.resourceHash].serverOf(r.metric.Source), false
	}
	id := engineID{r.metric.Source, r.resourceHash, hashOf(p.Attributes(), r.labelTable().NamesEngine)}
	if e = r.engines[id]; e == nil && len(r.engines) < maxEngines {
		e, isNew = r.enrol(id), true
		e.lastSeen = r.now
	}
	if isNew || (e != nil && e.restored) {
		r.choose(e, r.resource, p.Attributes())
		e.restored = false
	}
	return e, isNew
}
