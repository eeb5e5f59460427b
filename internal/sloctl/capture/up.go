package capture

import (
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

const (
	// upMetric is how a scraper says whether its target answered.
	upMetric = "up"
	// gapFactor is how many usual spacings make a gap: two scrapes in a row are missing.
	gapFactor = 2.5
	// maxFailed bounds the scrapes that stand for one gap.
	maxFailed = 1000
)

// failedScrapes returns those that a scraper would have reported in each gap that a restart follows.
// With no restart, it may as well have been the recording that stopped.
// The list is one target's, sorted, and has only the times that its file names gave.
func failedScrapes(list []*Scrape, warn func(string)) (failed []*Scrape) {
	usual := usualSpacing(list)
	for i := 1; i < len(list) && usual > 0; i++ {
		before, after := list[i-1], list[i]
		gap := spacing(before, after)
		if gap.Seconds() < gapFactor*usual.Seconds() || !after.restartedSince(before) {
			continue
		}
		warn(fmt.Sprintf("%s: the engine restarted after %.0f s with no scrape, so it is taken to have been down", after.File, gap.Seconds()))
		steps := min((gap+usual/2)/usual, maxFailed+1)
		for step := time.Duration(1); step < steps; step++ {
			s := &Scrape{Target: after.Target, Time: before.Time + pcommon.Timestamp(gap/steps*step), Metrics: pmetric.NewMetrics(), Failed: true}
			s.Metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty()
			failed = append(failed, s)
		}
	}
	return failed
}

// spacing is 0 unless both scrapes have a time.
func spacing(before, after *Scrape) time.Duration {
	if before.Time == 0 || after.Time == 0 {
		return 0
	}
	return after.Time.AsTime().Sub(before.Time.AsTime())
}

// usualSpacing is the median, or 0 if no two neighbours have times.
func usualSpacing(list []*Scrape) time.Duration {
	var spacings []time.Duration
	for i := 1; i < len(list); i++ {
		if d := spacing(list[i-1], list[i]); d > 0 {
			spacings = append(spacings, d)
		}
	}
	if len(spacings) == 0 {
		return 0
	}
	slices.Sort(spacings)
	return spacings[(len(spacings)-1)/2]
}

func (s *Scrape) restartedSince(before *Scrape) bool {
	return s.progress < before.progress || (before.created != 0 && s.created > before.created)
}

// addUp replaces any such metric in the page, which would be of some other target.
func (s *Scrape) addUp(metrics pmetric.Metrics) {
	list := metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics()
	list.RemoveIf(func(metric pmetric.Metric) bool { return metric.Name() == upMetric })
	up := list.AppendEmpty()
	up.SetName(upMetric)
	point := up.SetEmptyGauge().DataPoints().AppendEmpty()
	if point.SetDoubleValue(1); s.Failed {
		point.SetDoubleValue(0)
	}
}
