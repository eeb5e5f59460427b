package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// period is the part of a recording that is judged, in Unix nanoseconds. A nil period is all of it.
type period struct {
	from, to int64
	// asked is the period before it was widened.
	asked Period
	// whole is the judgement of the whole recording, which tells when its runs began and ended.
	whole *evaluator
	// widened tells that an end was moved out to a scrape.
	widened bool
}

// holds goes by the time at which a request ended or a scrape was taken. A scrape tells of the time before it.
func (p *period) holds(at int64) bool { return p == nil || (at > p.from && at <= p.to) }

// cut returns what a scrape, or a stretch of serving or outage, adds to the period, and when that ended.
func (p *period) cut(counts tally.Engines, at int64) (part tally.Engines, end int64, found bool) {
	followed := counts.FollowedSeconds()
	if p == nil || followed == 0 {
		return counts, at, p.holds(at)
	}
	end = min(at, p.to)
	seconds := float64(end-max(at-int64(math.Round(followed*1e9)), p.from)) / 1e9
	part = tally.NewEngines(counts.Columns.Policy)
	for column, count := range counts.Counts {
		part.Counts[column] = count * seconds / followed
	}
	return part, end, seconds > 0
}

// runPeriod reads the input twice, because the period depends on the run's start and on the times of its scrapes.
func runPeriod(ctx context.Context, options Options, reader capture.Reader, paths []string) ([]*Evaluation, error) {
	stdin, err := capture.Reread(reader.Stdin, paths)
	if err != nil {
		return nil, fmt.Errorf("--from and --to read the input twice, %w", err)
	}
	defer stdin.Close()
	quiet := reader
	quiet.Stdin, quiet.Warn = stdin.FromStart(), func(string) {}
	survey := options
	survey.KeepSamples, survey.Explain, survey.Each, survey.Logger = false, false, nil, zap.NewNop()
	survey.Follow = false
	whole := &evaluator{Options: survey}
	if _, err := whole.run(ctx, quiet, paths); err != nil {
		return nil, err
	}
	p, err := newPeriod(whole)
	if err != nil {
		return nil, err
	}
	reader.Stdin = stdin.FromStart()
	return (&evaluator{Options: options, period: p}).run(ctx, reader, paths)
}

// recorded is from the first request's start to the last one's end, or else from the first scrape to the last.
func (e *evaluator) recorded() (first, last int64) {
	for _, evaluation := range e.evaluations {
		if evaluation.last > 0 {
			first, last = min(cmp.Or(first, evaluation.first), evaluation.first), max(last, evaluation.last)
		}
	}
	if scrapes := e.engines.scrapeTimes; last == 0 && len(scrapes) > 0 {
		return slices.Min(scrapes), slices.Max(scrapes)
	}
	return first, last
}

func newPeriod(whole *evaluator) (*period, error) {
	first, last := whole.recorded()
	switch {
	case !whole.engines.areTimed():
		return nil, errors.New("--from and --to need the time of each scrape: put the Unix time in its file's name, or leave the scrapes out")
	case last == 0:
		return nil, errors.New("--from and --to need times, and the input has no request or scrape with one")
	}
	from, err := whole.From.nanos(first, last, 0)
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w", &whole.From, err)
	}
	to, err := whole.To.nanos(first, last, math.MaxInt64)
	if err != nil {
		return nil, fmt.Errorf("--to %s: %w", &whole.To, err)
	}
	if from >= to {
		return nil, emptyPeriod(from, to)
	}
	p := &period{from: from, to: to, asked: Period{from, to}, whole: &evaluator{evaluations: whole.evaluations}}
	p.whole.engines.scrapeTimes = whole.engines.scrapeTimes
	// Nothing says when between two scrapes a request was lost, so spans and scrapes agree only from scrape to scrape.
	if slices.ContainsFunc(whole.evaluations, func(e *Evaluation) bool { return e.Engines != nil }) {
		scrapes := slices.Sorted(slices.Values(whole.engines.scrapeTimes))
		if i, exact := slices.BinarySearch(scrapes, from); !exact && i > 0 && i < len(scrapes) && !whole.isDeadAt(from, scrapes[:i+1]) {
			p.from = scrapes[i-1]
		}
		if i, _ := slices.BinarySearch(scrapes, to); i > 0 && i < len(scrapes) && !whole.isDeadAt(to, scrapes[:i+1]) {
			p.to = scrapes[i]
		}
	}
	p.widened = p.from != from || p.to != to
	return p, nil
}

// isDeadAt tells that a time lies in an outage, and in a gap before the last of the scrapes. Nothing was counted there, so it can be cut anywhere.
func (e *evaluator) isDeadAt(at int64, scrapes []int64) bool {
	last := len(scrapes) - 1
	if last < 2 || !scrape.IsGap(scrapes[last]-scrapes[last-1], scrapes[last-1]-scrapes[last-2]) {
		return false
	}
	holds := func(o Outage) bool { return o.Start <= at && at <= o.End }
	serves := func(found *Evaluation) bool {
		return found.Engines != nil && !slices.ContainsFunc(found.Outages, holds)
	}
	return !slices.ContainsFunc(e.evaluations, serves)
}

// cutIntervals makes rates divide by the part of each run that lies in the period, whether it was busy or not.
func (e *evaluator) cutIntervals() {
	type run struct{ policy, name, kase string }
	extents := map[run]Interval{}
	for _, whole := range e.period.whole.evaluations {
		if key := (run{whole.Policy.Name, whole.Run, whole.Case}); whole.last > 0 {
			extents[key] = Interval{Start: min(cmp.Or(extents[key].Start, whole.first), whole.first), End: max(extents[key].End, whole.last)}
		}
	}
	for _, evaluation := range e.evaluations {
		whole := extents[run{evaluation.Policy.Name, evaluation.Run, evaluation.Case}]
		evaluation.setInterval(between(requestSpan, allMeasured, max(whole.Start, e.period.from), min(whole.End, e.period.to)))
	}
}

// notePeriod tells of a period that is not quite the one asked for, or that has nothing in it.
func (e *evaluator) notePeriod() {
	first, last := e.period.whole.recorded()
	if !slices.ContainsFunc(e.evaluations, func(found *Evaluation) bool {
		return found.Requests.Total() > 0 || found.Counts != nil || (found.Engines != nil && found.Engines.Offered()+found.Engines.OutageSeconds() > 0)
	}) {
		e.leaveOut(fmt.Sprintf("no request ended in the period; the run is from %s to %s", clockTime(first), clockTime(last)))
	} else if e.period.widened {
		e.warn(fmt.Sprintf("the period was widened to the nearest scrapes, so that lost requests are of the same time: %s to %s",
			clockTime(cmp.Or(e.period.from, first)), clockTime(min(e.period.to, max(last, slices.Max(e.engines.scrapeTimes))))))
	}
}
