package capture

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// Scrape is one answer of a server's /metrics, in Prometheus's text format.
type Scrape struct {
	File string
	// Time is from the file's name; 0 if that has none.
	Time pcommon.Timestamp
	// Metrics have one resource, and no times.
	Metrics pmetric.Metrics
	// Server is the number that Order gives the server. One folder may hold several.
	Server int
	// Doubt is set by Order, and says why the counts of the scrape's server cannot be trusted.
	Doubt string

	// created and progress place a scrape that has no time: when its engine started, and the sum of its counts.
	created, progress   float64
	ofEngine, hasCounts bool
	shows               shows
	sources             *source.Catalog
	home                *home
	models              modelLabels
	// resource is the server's, once Order has found that.
	resource pcommon.Map
	spooled  Spooled
	// Lone tells that it is the only scrape of its engine, and counts from a start whose time is not known.
	Lone bool
	// startOf is set where the scrape stands for that one's engine before any request.
	startOf *Scrape
}

// unixTime matches seconds, milliseconds, microseconds or nanoseconds, from 2001 to 2255.
var unixTime = regexp.MustCompile(`(?:^|\D)([1-8]\d{9})(?:\.(\d{1,9})|(\d{3}|\d{6}|\d{9}))?(?:\D|$)`)

func (f *file) newScrape(metrics pmetric.Metrics) *Scrape {
	sources, home := f.Sources, f.homeOf(f.name)
	s := &Scrape{File: f.name, Metrics: metrics, sources: sources, home: home}
	if found := unixTime.FindStringSubmatch(filepath.Base(f.name)); found != nil {
		nanoseconds, _ := strconv.ParseUint((found[1] + found[2] + found[3] + "000000000")[:19], 10, 64) // Nineteen digits fit.
		s.Time = pcommon.Timestamp(nanoseconds)
	}
	page := sources.NewScrape(metrics.ResourceMetrics().At(0))
	for metric := range walk.Metrics(metrics) {
		known := page.Metric("", metric)
		s.ofEngine = s.ofEngine || sources.IsEngineMetric(metric.Name()) || (known != nil && !known.Shared)
		if known == nil {
			continue
		}
		if s.shows.note(known, metric); known.Role.IsGauge() {
			continue
		}
		for _, point := range walk.Numbers(metric).All() {
			s.models.note(f.models.ofPoint(known, point.Attributes()))
			if known.Part == source.Created && known.Role == source.TTFT {
				s.created = max(s.created, point.DoubleValue())
			} else if known.Part == source.Whole {
				s.progress, s.hasCounts = s.progress+point.DoubleValue(), true
			}
		}
		for _, point := range walk.Histograms(metric).All() {
			s.models.note(f.models.ofPoint(known, point.Attributes()))
			s.progress, s.hasCounts = s.progress+float64(point.Count()), true
		}
	}
	return s
}

func compareCounts(a, b *Scrape) int {
	return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.progress, b.progress))
}

// Order sorts scrapes, and gives each a time and its server's resource,
// for Snapshots to load. Those of a server with no time at all are spread from first to last.
// A server's lone scrape counts from the engine's start, and warn is told so.
func Order(scrapes []*Scrape, first, last time.Time, warn func(string)) []*Scrape {
	byFolder := map[string][]*Scrape{}
	for _, s := range scrapes {
		if s.ofEngine {
			byFolder[s.home.path] = append(byFolder[s.home.path], s)
		} else {
			warn(s.File + ": skipped, as it has no metric of a known engine")
		}
	}
	servers := joinRuns(splitServers(byFolder, warn))
	doubtServers(servers)
	resources := resourcesOf(servers)
	var ordered []*Scrape
	for i, list := range servers {
		if len(list) == 1 && list[0].hasCounts {
			warn(list[0].File + ": this is the only scrape of its engine, so its counts run from the engine's start")
			list[0].Lone = true
			list = []*Scrape{{File: list[0].File, Lone: true, sources: list[0].sources, startOf: list[0]}, list[0]}
		} else if len(list) > 1 && !list[0].hasCounts && list[1].hasCounts {
			// An engine that has served nothing may list no counts at all.
			list[0].startOf = list[1]
		}
		fillTimes(list, first, last)
		for _, s := range list {
			s.Server = i
			s.resource = resources[i]
		}
		ordered = append(ordered, list...)
	}
	slices.SortStableFunc(ordered, func(a, b *Scrape) int { return cmp.Compare(a.Time, b.Time) })
	return ordered
}

// inOrder sorts by time, and puts each scrape that has none before the first with greater counts.
func inOrder(scrapes []*Scrape) []*Scrape {
	slices.SortStableFunc(scrapes, func(a, b *Scrape) int { return cmp.Or(cmp.Compare(a.Time, b.Time), compareCounts(a, b)) })
	var untimed, sorted []*Scrape
	for _, s := range scrapes {
		if s.Time == 0 {
			untimed = append(untimed, s)
			continue
		}
		for len(untimed) > 0 && (compareCounts(untimed[0], s) < 0 || (len(sorted) == 0 && compareCounts(untimed[0], s) == 0)) {
			sorted, untimed = append(sorted, untimed[0]), untimed[1:]
		}
		sorted = append(sorted, s)
	}
	return append(sorted, untimed...)
}

// zeroCounts makes a scrape what it would have been before any request.
func zeroCounts(metrics pmetric.Metrics, sources *source.Catalog) {
	metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().RemoveIf(func(metric pmetric.Metric) bool {
		known := sources.Metric(metric.Name())
		return (known == nil || known.Part != source.Whole) && !sources.IsSign(metric.Name())
	})
	for metric := range walk.Metrics(metrics) {
		for _, point := range walk.Numbers(metric).All() {
			point.SetDoubleValue(0)
		}
		for _, point := range walk.Histograms(metric).All() {
			point.SetCount(0)
			point.SetSum(0)
			point.BucketCounts().FromRaw(make([]uint64, point.BucketCounts().Len()))
		}
	}
}

// fillTimes keeps the order of a sorted list. Before its first time it steps
// back a second; after one it steps on by a second, or less to stay before the next.
func fillTimes(list []*Scrape, first, last time.Time) {
	const second = pcommon.Timestamp(time.Second)
	timed := func(s *Scrape) bool { return s.Time != 0 }
	anchor := slices.IndexFunc(list, timed)
	if anchor < 0 {
		step := max(last.Sub(first)/time.Duration(max(1, len(list)-1)), time.Second)
		for i, s := range list {
			s.Time = pcommon.NewTimestampFromTime(last.Add(-step * time.Duration(len(list)-1-i)))
		}
		return
	}
	for i := anchor - 1; i >= 0; i-- {
		list[i].Time = list[i+1].Time - second
	}
	for i := anchor + 1; i < len(list); i++ {
		if timed(list[i]) {
			continue
		}
		step := second
		if next := slices.IndexFunc(list[i:], timed); next > 0 {
			step = min(step, (list[i+next].Time-list[i-1].Time)/2)
		}
		list[i].Time = list[i-1].Time + step
	}
}
