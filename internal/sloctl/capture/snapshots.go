package capture

import (
	"iter"
	"time"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// Snapshot is one server's whole scrape, as a scraper would send it.
type Snapshot struct {
	Time    time.Time
	Metrics pmetric.Metrics
}

// Snapshots loads what Order returned, one scrape at a time. It ends at the first error.
func Snapshots(ordered []*Scrape) iter.Seq2[Snapshot, error] {
	return func(yield func(Snapshot, error) bool) {
		for _, s := range ordered {
			snapshot, err := s.snapshot()
			if !yield(snapshot, err) || err != nil {
				return
			}
		}
	}
}

// MoveTo frees the memory of the scrape's Metrics, which only Snapshots can then give.
func (s *Scrape) MoveTo(spool *Spool) {
	s.spooled = spool.Put(s.Metrics)
	s.Metrics = pmetric.Metrics{}
}

func (s *Scrape) load() (pmetric.Metrics, error) {
	switch {
	case s.startOf != nil:
		metrics, err := s.startOf.load()
		if err == nil {
			zeroCounts(metrics, s.sources)
		}
		return metrics, err
	case s.spooled.spool != nil:
		return s.spooled.Load()
	default:
		metrics := pmetric.NewMetrics()
		s.Metrics.CopyTo(metrics)
		return metrics, nil
	}
}

func (s *Scrape) snapshot() (Snapshot, error) {
	metrics, err := s.load()
	if err != nil {
		return Snapshot{}, err
	}
	addUp(metrics)
	s.resource.CopyTo(metrics.ResourceMetrics().At(0).Resource().Attributes())
	walk.Points(metrics, func(p walk.Point) { p.SetTimestamp(s.Time) })
	return Snapshot{Time: s.Time.AsTime(), Metrics: metrics}, nil
}

// addUp replaces any such metric in the scrape, which would be of some other target.
func addUp(metrics pmetric.Metrics) {
	list := metrics.ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics()
	list.RemoveIf(func(metric pmetric.Metric) bool { return metric.Name() == source.UpMetric })
	up := list.AppendEmpty()
	up.SetName(source.UpMetric)
	up.SetEmptyGauge().DataPoints().AppendEmpty().SetDoubleValue(1)
}
