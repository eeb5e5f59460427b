package eval

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"gonum.org/v1/gonum/floats"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/replicas"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// scrapesToFollow is how many it takes for an outage to show. Two may be from before and after a run, and say nothing of the time between.
const scrapesToFollow = 3

// enginesPerScrape is how many engines may be visited for each scrape read, so that time stays linear in their number.
const enginesPerScrape = 8

// scrapes gathers what engine metrics say, for each policy.
type scrapes struct {
	sources  *source.Catalog
	tracker  *engines.Tracker
	replicas *replicas.Table
	quiet    time.Duration
	period   *judgedPeriod
	// scrapeTimes are those of all engine metrics, and untimed counts the text scrapes that came with none.
	scrapeTimes []int64
	untimed     int
	// allLone tells that each engine has one scrape, so nothing shows when its requests came.
	allLone bool
	// Engine metrics wait in the spool to be put in order: those that came as text, and as OTLP.
	spool   capture.Spool
	scrapes []*capture.Scrape
	batches []batch

	// groups have the counts, by policy.
	groups []map[selector.Group]tally.Engines
	// buckets are the groups' histograms.
	buckets map[tally.GroupID]buckets
	// conditions are as of the end of the run or period.
	conditions map[tally.GroupID]tally.Condition
	// taking are the policies that take some engine, in the period or outside it.
	taking selector.PolicySet
	// timelines have the lost requests of each policy, and the load of all engines.
	timelines []Timeline
	outputs   outputs
	// records is nil unless incidents are wanted.
	records *engineRecords
	// courses have the counts of groups over time. It is nil unless the options ask to follow the period.
	courses map[tally.GroupID]*course
	// holes has, for each date, the time of which there is no scrape of any engine. It is nil where courses is.
	holes map[int64]time.Duration
	// losses are by the policies that take the engines.
	losses map[selector.PolicySet]loss
	// outages are in pieces, as they came.
	outages map[tally.GroupID][]Outage
	// outageSeconds has each group whose health was followed, whether or not a policy takes it.
	outageSeconds map[selector.Group]float64
	// firstTimes has the times of up to scrapesToFollow scrapes.
	firstTimes map[int64]bool
	// doubted has the doubts of any engine, whether or not a policy takes it.
	doubted [tally.NumDoubts]bool
	// textDoubts hold for every policy, and textServers is how many servers the text scrapes are of.
	textDoubts  omissions
	textServers int
	// roles are the kinds of metric that came from engines.
	roles      [source.NumRoles]bool
	hasGateway bool
	// most is the most engines that were present at once, and unvisited the scrapes since they were all visited.
	most, unvisited int
}

// batch is OTLP metrics, whose latest point is at the time.
type batch struct {
	at pcommon.Timestamp
	capture.Spooled
}

// loss is the requests that engines show to have left no span, and those that may have left none.
type loss struct{ lost, unexplained float64 }

func (n *scrapes) init(e *evaluator) {
	n.sources, n.period = e.sources, e.period
	n.quiet, n.timelines = config.Quiet(e.Config), make([]Timeline, len(e.Policies))
	for range e.Policies {
		n.groups = append(n.groups, map[selector.Group]tally.Engines{})
	}
	if e.Follow {
		n.courses, n.holes = map[tally.GroupID]*course{}, map[int64]time.Duration{}
	}
	n.tracker = engines.NewTracker(e.Config, e.Policies, n.add, e.Logger)
	n.replicas = replicas.NewTable(make([]time.Duration, len(e.Policies)))
	n.replicas.Keeps = e.period.holds
	n.tracker.OnStep = n.replicas.AddScrape
	n.outages, n.outageSeconds, n.firstTimes = map[tally.GroupID][]Outage{}, map[selector.Group]float64{}, map[int64]bool{}
	n.tracker.OnOutage = func(group selector.Group, seconds float64) { n.outageSeconds[group] += seconds }
	n.buckets, n.tracker.OnLatencies = map[tally.GroupID]buckets{}, n.addBuckets
	n.tracker.OnDoubt = func(d tally.Doubt) { n.doubted[d] = true }
	n.tracker.Spans.MaxEnds = math.MaxInt // The spans are all read before the scrapes are counted.
	n.outputs = outputs{}
	n.tracker.Explain(n.addWork)
	n.losses = map[selector.PolicySet]loss{}
	n.tracker.OnLoss = func(policies selector.PolicySet, lost, unexplained float64) {
		n.losses[policies] = loss{n.losses[policies].lost + lost, n.losses[policies].unexplained + unexplained}
	}
}

func (n *scrapes) add(id tally.GroupID, counts tally.Engines, at int64) {
	n.taking |= selector.Only(id.Policy)
	counts, at, inPeriod := n.period.cut(counts, at)
	if !inPeriod {
		return
	}
	if n.records != nil {
		n.records.addGroup(id, counts, at)
	}
	if lost := counts.Offered() - counts.Ended(); lost > 0 {
		n.timelines[id.Policy].add(Moment{Start: at, Lost: lost, Stopped: counts.Abandoned(tally.Stopped)})
	}
	if seconds := counts.OutageSeconds(); seconds > 0 {
		n.outages[id] = appendOutage(n.outages[id], Outage{at - int64(seconds*1e9), at})
	}
	if n.courses != nil {
		n.follow(id, counts, at)
	}
	if sum, found := n.groups[id.Policy][id.Group]; found {
		sum.Merge(counts.Counts)
	} else {
		n.groups[id.Policy][id.Group] = counts
	}
}

func (n *scrapes) addWork(id tally.GroupID, work engines.Work) {
	if !n.period.holds(work.At) {
		return
	}
	n.outputs.add(id, work)
	if n.records != nil && !n.records.policies[id.Policy].CountsClients() {
		n.records.of(id).AddWork(work)
	}
}

func (n *scrapes) follow(id tally.GroupID, counts tally.Engines, at int64) {
	if n.courses[id] == nil {
		n.courses[id] = &course{}
	}
	floats.Add(n.courses[id].row(at, len(counts.Counts)), counts.Counts)
}

// extent is from the first scrape to the last, or zero.
func (n *scrapes) extent() Period {
	if len(n.scrapeTimes) == 0 {
		return Period{}
	}
	return Period{slices.Min(n.scrapeTimes), slices.Max(n.scrapeTimes)}
}

// isTakenBy tells that a policy takes some engine, in the period or outside it.
func (n *scrapes) isTakenBy(policy int) bool { return n.taking&selector.Only(policy) != 0 }

// areTimed allows a few scrapes with no time, as from before and after a run, which are placed by their neighbours.
func (n *scrapes) areTimed() bool { return 2*n.untimed <= len(n.scrapes) }

// followed tells whether an outage of the group would have shown.
func (n *scrapes) followed(group selector.Group) bool {
	_, found := n.outageSeconds[group]
	return found && len(n.firstTimes) == scrapesToFollow
}

func (n *scrapes) addScrape(s *capture.Scrape) {
	n.keepWhatIsRead(s.Metrics)
	n.scrapes = append(n.scrapes, s)
	if s.Time == 0 && s.Metrics.MetricCount() > 0 {
		n.untimed++
	}
	s.MoveTo(&n.spool)
}

func (n *scrapes) addMetrics(metrics pmetric.Metrics) {
	if n.keepWhatIsRead(metrics); metrics.MetricCount() > 0 {
		n.batches = append(n.batches, batch{walk.Latest(metrics), n.spool.Put(metrics)})
	}
}

func (n *scrapes) keepWhatIsRead(metrics pmetric.Metrics) {
	for _, resource := range metrics.ResourceMetrics().All() {
		page := n.sources.NewScrape(resource)
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				if known := page.Metric(scope.Scope().Name(), metric); known != nil && known.Source.Gateway {
					n.hasGateway = true
				} else if known != nil {
					n.roles[known.Role] = true
				}
			}
		}
		for _, scope := range resource.ScopeMetrics().All() {
			scope.Metrics().RemoveIf(func(metric pmetric.Metric) bool {
				metric.SetDescription("")
				return n.sources.Metric(metric.Name()) == nil && !n.sources.IsSign(metric.Name())
			})
		}
	}
}

// count takes the metrics in order. Scrapes that have no time are spread from first to last.
func (n *scrapes) count(first, last time.Time, warn func(string)) error {
	if err := n.countBatches(); err != nil {
		return err
	}
	n.tracker.ReadFiles()
	ordered, servers := capture.Order(n.scrapes, first, last, warn), map[int]bool{}
	for _, s := range ordered {
		servers[s.Server] = true
	}
	n.textServers = len(servers)
	n.allLone = len(ordered) > 0 && len(n.batches) == 0 && !slices.ContainsFunc(ordered, func(s *capture.Scrape) bool { return !s.Lone })
	for _, s := range n.scrapes {
		if s.Doubt != "" {
			n.textDoubts.add(s.Doubt)
		}
	}
	if err := n.countScrapes(capture.Snapshots(ordered)); err != nil {
		return err
	}
	if len(n.scrapeTimes) > 0 {
		end := time.Unix(0, n.extent().End)
		n.tracker.Drain(end)
		n.noteConditions(end)
	}
	return nil
}

// noteConditions takes how the engines stand, the first time that it is called.
func (n *scrapes) noteConditions(at time.Time) {
	if n.conditions == nil {
		n.conditions = n.tracker.Conditions(at, math.MaxInt)
	}
}

func (n *scrapes) countBatches() error {
	slices.SortStableFunc(n.batches, func(a, b batch) int { return cmp.Compare(a.at, b.at) })
	for _, b := range n.batches {
		metrics, err := b.Load()
		if err != nil {
			return err
		}
		at := b.at.AsTime()
		n.read(metrics, at)
		if n.noteScrapes(at, metrics.ResourceMetrics().Len()) {
			n.tracker.Settle(at, n.quiet)
			n.sampleLoad(at)
		}
	}
	n.tracker.CountPending()
	return nil
}

// countScrapes takes whole scrapes in the order of their times, and keeps none.
func (n *scrapes) countScrapes(snapshots iter.Seq2[capture.Snapshot, error]) error {
	for s, err := range snapshots {
		if err != nil {
			return err
		}
		n.read(s.Metrics, s.Time)
		n.tracker.CountPending()
		if n.noteScrapes(s.Time, 1) {
			n.tracker.Settle(s.Time, 0)
			n.sampleLoad(s.Time)
		}
	}
	return nil
}

func (n *scrapes) read(metrics pmetric.Metrics, at time.Time) {
	if n.period != nil && at.UnixNano() > n.period.to && n.conditions == nil {
		end := time.Unix(0, n.period.to)
		n.tracker.Settle(end, 0)
		n.noteConditions(end)
	}
	if last := len(n.scrapeTimes) - 1; last < 0 || n.scrapeTimes[last] != at.UnixNano() {
		n.scrapeTimes = append(n.scrapeTimes, at.UnixNano())
	}
	n.tracker.Read(metrics, at)
}

// noteScrapes tells whether enough scrapes have been read to pay for a visit to every engine.
func (n *scrapes) noteScrapes(at time.Time, count int) (due bool) {
	n.noteTime(at)
	if n.unvisited += count; n.unvisited*enginesPerScrape < max(n.most, n.textServers) {
		return false
	}
	n.unvisited = 0
	return true
}

func (n *scrapes) noteTime(at time.Time) {
	if len(n.firstTimes) < scrapesToFollow {
		n.firstTimes[at.UnixNano()] = true
	}
}

func (n *scrapes) sampleLoad(at time.Time) {
	// With room for no group, all engines are summed in one.
	for _, load := range n.tracker.Loads(at, 0) {
		present := 0
		for _, count := range load.Engines {
			present += int(count)
		}
		if n.most = max(n.most, present); load.Running == nil || !n.period.holds(at.UnixNano()) {
			continue
		}
		for i := range n.timelines {
			n.timelines[i].add(Moment{Start: at.UnixNano(), Running: *load.Running, Waiting: *cmp.Or(load.Waiting, new(0.0)), Samples: 1})
		}
	}
}
