// Package history reads the scrapes of engines and gateways back out of a Prometheus-compatible server, as a stream.
//
// A short period is read scrape by scrape. Of a long one, a few series of each target are, and show when anything happened.
// Those times are read whole, and of the calm between them one scrape in each step, since counters miss nothing.
package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/health"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// listEvery is how long one list of series serves, as pods come and go.
	listEvery = 24 * time.Hour
	// leadIn is read before the period, for the counts at its start and the traffic before an early outage.
	leadIn = time.Duration(health.LongWindow)
)

// ErrNoEngines is a server with nothing to judge in the period.
var ErrNoEngines = errors.New("it has no metrics of a known engine or gateway")

// Query says what to read.
type Query struct {
	Server   *promapi.Client
	Sources  *source.Catalog
	From, To time.Time
	// Limits, in seconds, and StallAfter tell which times of a long period deserve a close look.
	Limits     map[source.Role]float64
	StallAfter time.Duration
	// Round takes the scrapes in order, beginning a little before the period.
	Round func(Round)
	// LeftOut is told of what may have held requests, and could not be read.
	LeftOut func(why string)
	// Hole, if set, is told of each part of the period of which the server has nothing.
	Hole func(from, to time.Time)
	// Progress is told how much of the period has been read.
	Progress func(done, whole time.Duration)
}

// stretch is the time after one moment and up to another.
type stretch struct{ from, to model.Time }

func stretchOf(from, to time.Time) stretch {
	return stretch{model.TimeFromUnixNano(from.UnixNano()), model.TimeFromUnixNano(to.UnixNano())}
}

func (s stretch) length() time.Duration { return s.to.Sub(s.from) }

type reader struct {
	Query
	period stretch
	// step is 0 where every scrape is read.
	step     time.Duration
	fleet    *fleet
	rounds   rounds
	coverage coverage
	misses   missRates
	listing  listing
	pager    promapi.Pager
}

// Read fails if the server has no sample of an engine or a gateway in the period.
func Read(ctx context.Context, q Query) error {
	period := stretchOf(q.From, q.To)
	r := &reader{
		Query: q, period: period, step: stepFor(period.length()),
		fleet: newFleet(q.Sources), rounds: rounds{yield: q.Round}, coverage: coverage{period: period, onHole: q.Hole},
	}
	for from := period.from.Add(-leadIn); from < period.to; {
		day := stretch{from, min(from.Add(listEvery), period.to)}
		if err := r.readDay(ctx, day); err != nil {
			return err
		}
		from = day.to
	}
	r.rounds.flush()
	if r.coverage.last <= period.from {
		return &promapi.Error{Server: q.Server.String(), Err: r.nothingFound()}
	}
	if r.coverage.allRemoved {
		q.Round(Round{q.To, pmetric.NewMetrics()})
	}
	for _, why := range r.coverage.holes(r.fleet.interval) {
		q.LeftOut(q.Server.String() + ": " + why)
	}
	return nil
}

func (r *reader) nothingFound() error {
	matching := ""
	if selector := r.Server.Selector.String(); selector != "" {
		matching = " that match " + selector
	}
	return fmt.Errorf("%w%s, such as vllm:time_to_first_token_seconds_bucket, from %s to %s",
		ErrNoEngines, matching, clockTime(r.period.from), clockTime(r.period.to))
}

// stepFor gives a long period a few thousand steps. An engine's arrivals are spread over at most ten minutes, so no step is longer.
func stepFor(period time.Duration) time.Duration {
	const day = 24 * time.Hour
	switch {
	case period <= 2*time.Hour:
		return 0
	case period <= day+time.Hour:
		return 2 * time.Minute
	case period <= 2*day:
		return 5 * time.Minute
	default:
		return 10 * time.Minute
	}
}

func (r *reader) readDay(ctx context.Context, day stretch) (err error) {
	if r.listing, err = r.list(ctx, day); err != nil {
		return err
	}
	switch {
	case len(r.listing.names) == 0:
		return r.takeRaw(ctx, nil, day)
	case r.step == 0:
		return r.readRaw(ctx, day)
	}
	perSecond := max(float64(r.listing.series)/r.step.Seconds(), float64(r.listing.pulseSeries)/r.scrapeSeconds())
	return r.inPieces(ctx, day, perSecond, r.step, r.readCoarse)
}

// scrapeSeconds sizes a query, so it errs on the short side.
func (r *reader) scrapeSeconds() float64 {
	return min(promdata.CommonInterval, r.fleet.interval).Seconds()
}

// inPieces reads a stretch that has so many samples a second, and tells of the progress.
func (r *reader) inPieces(ctx context.Context, all stretch, perSecond float64, shortest time.Duration, read func(context.Context, stretch) error) error {
	return r.pager.Each(all.from.Time(), all.to.Time(), perSecond, shortest, func(after, upTo time.Time) error {
		piece := stretchOf(after, upTo)
		if err := read(ctx, piece); err != nil {
			return err
		}
		r.Progress(max(0, piece.to.Sub(r.period.from)), r.period.length())
		return nil
	})
}

func (r *reader) readRaw(ctx context.Context, all stretch) error {
	return r.inPieces(ctx, all, float64(r.listing.series)/r.scrapeSeconds(), r.fleet.interval, func(ctx context.Context, piece stretch) error {
		targets, err := r.samplesOf(ctx, r.listing.selectors(r.Server.Selector, anyMeaning), piece)
		if err != nil {
			return err
		}
		return r.takeRaw(ctx, targets, piece)
	})
}

func (r *reader) samplesOf(ctx context.Context, selectors []string, s stretch) ([]*target, error) {
	return r.targetsOf(selectors, func(selector string) (model.Matrix, error) {
		return r.Server.Samples(ctx, selector, s.from.Time(), s.to.Time())
	})
}

func (r *reader) targetsOf(selectors []string, ask func(selector string) (model.Matrix, error)) ([]*target, error) {
	var all model.Matrix
	for _, selector := range selectors {
		matrix, err := ask(selector)
		if err != nil {
			return nil, err
		}
		all = append(all, matrix...)
	}
	return r.fleet.targetsOf(all), nil
}

// takeRaw passes on every scrape of a stretch, and the removal of each target whose scrapes stop in it.
func (r *reader) takeRaw(ctx context.Context, targets []*target, s stretch) error {
	r.coverage.readWhole(s)
	byEndpoint := r.fleet.rawScrapes(targets)
	for e := range r.fleet.scraped {
		if _, found := byEndpoint[e]; !found {
			byEndpoint[e] = nil // It may have been removed.
		}
	}
	var all []scrape
	for _, e := range slices.SortedFunc(maps.Keys(byEndpoint), byNumber) {
		taken := e.take(byEndpoint[e])
		removals, err := r.removalsOf(ctx, e, taken, s.to)
		if err != nil {
			return err
		}
		all = append(append(all, taken...), removals...)
	}
	r.pass(all)
	return nil
}

func (r *reader) pass(all []scrape) {
	slices.SortStableFunc(all, byTime)
	for _, s := range all {
		r.coverage.add(s, r.fleet.interval)
		r.rounds.add(s, r.fleet.interval)
	}
}
