package history

import (
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Round is the scrapes of one interval. No endpoint that is still scraped has been passed over by its end.
type Round struct {
	At time.Time
	// Metrics have a resource for each scrape, in order, and the scrapes' own times.
	Metrics pmetric.Metrics
}

// rounds gathers scrapes that come in order.
type rounds struct {
	yield func(Round)
	open  pmetric.Metrics
	// end is the open round's; 0 if there is none.
	end, last model.Time
}

func (r *rounds) add(s scrape, interval time.Duration) {
	if s.at >= r.end {
		r.flush()
		r.open, r.end = pmetric.NewMetrics(), s.at.Add(interval)
		if isGap(r.last, s.at, interval) && !s.isRemoval() {
			r.end = s.at.Add(2 * interval) // After a time that was not read, one that is a moment late would seem long gone.
		}
	}
	s.appendTo(r.open)
	r.last = max(r.last, s.at)
}

func (r *rounds) flush() {
	if r.end != 0 {
		r.yield(Round{r.last.Time(), r.open})
	}
	r.end = 0
}

// Rounds turns the series of one answer back into scrapes, and yields them in order. Each sample is taken for one that was scraped.
func Rounds(matrix model.Matrix, sources *source.Catalog, yield func(Round)) {
	f := newFleet(sources)
	var all []scrape
	for e, own := range f.rawScrapes(f.targetsOf(matrix)) {
		all = append(all, e.take(own)...)
	}
	slices.SortFunc(all, byTime)
	r := rounds{yield: yield}
	for _, s := range all {
		r.add(s, f.interval)
	}
	r.flush()
}
