package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

var (
	podLabels = []model.LabelName{"pod", "pod_name", "k8s_pod_name", "kubernetes_pod_name"}
	// usualTargetLabels are taken for a target's where no series shows which are.
	usualTargetLabels = slices.Concat(podLabels, []model.LabelName{
		"job", "instance", "namespace", "cluster", "prometheus", "prometheus_replica", "replica", "__replica__",
	})
)

// target is what one answer has of one scraper's view of one /metrics endpoint.
type target struct {
	// key spells its labels.
	key    string
	labels model.LabelSet
	series []*series
	// up is nil where the samples were backfilled or pushed.
	up *series
	// times are those of its scrapes.
	times []model.Time
	// families are made when first needed.
	families []*family
}

// address is a job and an instance.
type address [2]model.LabelValue

// targetFinder tells a target's labels from those that the engine itself sets. It keeps its first
// answer for each address, so that a target stays the same from query to query.
type targetFinder struct {
	sources *source.Catalog
	names   map[address][]model.LabelName
}

func (f targetFinder) targetsOf(matrix model.Matrix) []*target {
	byAddress := map[address][]*series{}
	for _, stream := range matrix {
		if s := seriesOf(stream, f.sources); s != nil {
			at := address{s.labels[model.JobLabel], s.labels[model.InstanceLabel]}
			byAddress[at] = append(byAddress[at], s)
		}
	}
	targets := map[string]*target{}
	for at, all := range byAddress {
		if f.names[at] == nil && slices.ContainsFunc(all, func(s *series) bool { return !s.ofServer() }) {
			f.names[at] = targetLabelsOf(all)
		}
		if f.names[at] == nil {
			continue
		}
		for _, s := range all {
			labels := s.labels.Clone()
			maps.DeleteFunc(labels, func(name model.LabelName, _ model.LabelValue) bool { return !slices.Contains(f.names[at], name) })
			key := labels.String()
			if targets[key] == nil {
				targets[key] = &target{key: key, labels: labels}
			}
			targets[key].add(s)
		}
	}
	var sorted []*target
	for _, key := range slices.Sorted(maps.Keys(targets)) {
		targets[key].times = scrapeTimes(targets[key].series)
		sorted = append(sorted, targets[key])
	}
	return sorted
}

// targetLabelsOf returns those that the engines' series share with the server's, which has none of an engine's own.
func targetLabelsOf(all []*series) []model.LabelName {
	if !slices.ContainsFunc(all, func(s *series) bool { return s.ofServer() }) {
		return usualTargetLabels
	}
	names := []model.LabelName{model.JobLabel, model.InstanceLabel}
	for name := range all[0].labels {
		if !slices.ContainsFunc(all, func(s *series) bool { return s.labels[name] == "" }) {
			names = append(names, name)
		}
	}
	// Of a pair of servers, one may have been away for the whole of this answer.
	return append(names, "prometheus_replica", "__replica__")
}

func (t *target) add(s *series) {
	if t.series = append(t.series, s); s.is(source.Up) {
		t.up = s
	}
}

func (t *target) hasEngine() bool {
	return slices.ContainsFunc(t.series, func(s *series) bool { return !s.ofServer() })
}

// endpointKey is the same for two scrapers of one endpoint.
func (t *target) endpointKey() string { return promdata.WithoutScrapers(t.labels).String() }

// pod returns "" if no label names one.
func (t *target) pod() (pod model.LabelValue) {
	for _, s := range t.series {
		for _, name := range podLabels {
			pod = cmp.Or(pod, s.labels[name])
		}
	}
	return pod
}

func (t *target) answered(at model.Time) bool {
	if t.up == nil {
		return true
	}
	up, found := t.up.at(at)
	return !found || up > 0
}

func (t *target) interval() time.Duration { return promdata.UsualInterval(t.times) }

// only returns the series that are wanted.
func (t *target) only(wanted func(meaning) bool) []*series {
	return slices.DeleteFunc(slices.Clone(t.series), func(s *series) bool { return !wanted(s.meaning) })
}

// total adds up the series in one scrape.
func total(all []*series, at model.Time) (sum float64) {
	for _, s := range all {
		value, _ := s.at(at)
		sum += value
	}
	return sum
}

// contradicts tells that two targets are not of one endpoint. If they were, the birth time
// and the counts of the one would lie between the other's values before and after.
func (t *target) contradicts(other *target) bool {
	// A crash loop may hide a life or two between those.
	const misfitsByChance = 2
	isBirth := func(m meaning) bool {
		return m.known != nil && m.known.Role == source.TTFT && m.known.Part == source.Created
	}
	isCount := func(m meaning) bool { return m.is(source.TTFT) && m.part == count }
	return t.misfits(other, isBirth)+t.misfits(other, isCount)+t.misfits(other, countsWork) > misfitsByChance
}

func (t *target) misfits(other *target, compared func(meaning) bool) (misfits int) {
	own, others := t.only(compared), other.only(compared)
	if len(own) == 0 || len(others) == 0 {
		return 0
	}
	interval := other.interval()
	for _, at := range t.times {
		// A slow scrape shows the engine as it is some time later, so the nearest are no bounds.
		next, _ := slices.BinarySearch(other.times, at)
		if next < 2 || next+1 >= len(other.times) {
			continue
		}
		from, to := other.times[next-2], other.times[next+1]
		if !t.answered(at) || !other.answered(from) || !other.answered(to) || isGap(from.Add(2*interval), to, interval) {
			continue
		}
		before, value, after := total(others, from), total(own, at), total(others, to)
		if before <= after && (value < before || value > after) {
			misfits++
		}
	}
	return misfits
}
