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

// judgedPeriod is the part of a recording that --from and --to select, in Unix nanoseconds. Nil is all of it.
type judgedPeriod struct {
	from, to int64
	// asked is the period before its ends were moved out to scrapes.
	asked Period
	// recorded is the extent of the whole recording, and runs has that of each run whose requests have times.
	recorded Period
	runs     map[runKey]Period
}

// runKey goes by the policy's name, since each reading parses an artifact's policy anew.
type runKey struct{ policy, run, caseID string }

func (e *Evaluation) runKey() runKey { return runKey{e.Policy.Name, e.Run, e.Case} }

// holds goes by the time at which a request ended or a scrape was taken. A scrape tells of the time before it.
func (p *judgedPeriod) holds(at int64) bool { return p == nil || (at > p.from && at <= p.to) }

// cut returns what a scrape, or a stretch of serving or outage, adds to the period, and when that ended.
func (p *judgedPeriod) cut(counts tally.Engines, at int64) (part tally.Engines, end int64, found bool) {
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
	survey.KeepSamples, survey.Explain, survey.Follow = false, false, false
	survey.Each, survey.Logger = nil, zap.NewNop()
	whole := &evaluator{Options: survey}
	if _, err := whole.run(ctx, quiet, paths); err != nil {
		return nil, err
	}
	p, err := choosePeriod(whole)
	if err != nil {
		return nil, err
	}
	reader.Stdin = stdin.FromStart()
	return (&evaluator{Options: options, period: p}).run(ctx, reader, paths)
}

// extents returns that of each run's requests, and of them all. Without any, the second is that of the scrapes.
func (e *evaluator) extents() (runs map[runKey]Period, all Period) {
	runs = map[runKey]Period{}
	for _, evaluation := range e.evaluations {
		if key := evaluation.runKey(); evaluation.extent.End > 0 {
			runs[key] = runs[key].Join(evaluation.extent)
			all = all.Join(evaluation.extent)
		}
	}
	return runs, cmp.Or(all, e.engines.extent())
}

// choosePeriod places --from and --to in a recording that has been judged whole.
func choosePeriod(whole *evaluator) (*judgedPeriod, error) {
	runs, recorded := whole.extents()
	switch {
	case !whole.engines.areTimed():
		return nil, errors.New("--from and --to need the time of each scrape: put the Unix time in its file's name, or leave the scrapes out")
	case recorded.End == 0:
		return nil, errors.New("--from and --to need times, and the input has no request or scrape with one")
	}
	from, err := whole.From.nanos(recorded, 0)
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w", &whole.From, err)
	}
	to, err := whole.To.nanos(recorded, math.MaxInt64)
	if err != nil {
		return nil, fmt.Errorf("--to %s: %w", &whole.To, err)
	}
	if from >= to {
		return nil, emptyPeriod(from, to)
	}
	p := &judgedPeriod{from: from, to: to, asked: Period{from, to}, recorded: recorded, runs: runs}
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

// notePeriod tells of a period that is not quite the one asked for, or that has nothing in it.
func (e *evaluator) notePeriod() {
	first, last := e.period.recorded.Start, e.period.recorded.End
	if !slices.ContainsFunc(e.evaluations, func(found *Evaluation) bool {
		return found.Requests.Total() > 0 || found.Counts != nil || (found.Engines != nil && found.Engines.Offered()+found.Engines.OutageSeconds() > 0)
	}) {
		e.leaveOut(fmt.Sprintf("no request ended in the period; the run is from %s to %s", clockTime(first), clockTime(last)))
	} else if e.period.asked != (Period{e.period.from, e.period.to}) {
		e.warn(fmt.Sprintf("the period was widened to the nearest scrapes, so that lost requests are of the same time: %s to %s",
			clockTime(cmp.Or(e.period.from, first)), clockTime(min(e.period.to, max(last, e.engines.extent().End)))))
	}
}
