package eval

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/history"
)

// runServer judges a server's history in one pass, since its period is known beforehand.
func runServer(ctx context.Context, options Options, reader capture.Reader) ([]*Evaluation, error) {
	if len(options.Policies) == 0 {
		return nil, ErrNoPolicy
	}
	from, to, err := serverPeriod(options.From, options.To, time.Now())
	if err != nil {
		return nil, err
	}
	asked := Period{from.UnixNano(), to.UnixNano()}
	e := &evaluator{Options: options, period: &judgedPeriod{from: asked.Start, to: asked.End, asked: asked}}
	return e.run(ctx, reader, nil)
}

// readServer counts the scrapes as they come, and keeps none.
func (e *evaluator) readServer(ctx context.Context, progress func(name string, done, size int64)) error {
	e.engines.tracker.ReadHistory(time.Unix(0, e.period.from))
	tell := func(done, whole time.Duration) {
		if progress != nil {
			progress(e.Server.String(), done.Milliseconds(), whole.Milliseconds())
		}
	}
	err := history.Read(ctx, history.Query{
		Server: e.Server, Sources: e.sources, From: time.Unix(0, e.period.from), To: time.Unix(0, e.period.to),
		Limits: engines.TightestLimits(e.Policies), StallAfter: e.Config.StallAfter,
		Round: e.engines.countRound, LeftOut: e.leaveOutOnce, Progress: tell,
		Hole: func(from, to time.Time) { e.engines.addHole(Period{from.UnixNano(), to.UnixNano()}) },
	})
	if e.ReadCounts && (err == nil || errors.Is(err, history.ErrNoEngines)) {
		if found, failure := e.readCounts(ctx, tell); found || failure != nil {
			err = failure
		}
	}
	for _, warning := range e.Server.Warnings() {
		e.leaveOut(warning)
	}
	e.period.recorded = e.engines.extent()
	return err
}

func (e *evaluator) leaveOutOnce(why string) {
	if !slices.Contains(e.omissions, why) {
		e.leaveOut(why)
	}
}

func (n *scrapes) countRound(round history.Round) {
	n.keepWhatIsRead(round.Metrics)
	n.read(round.Metrics, round.At)
	if last := len(n.scrapeTimes) - 1; last > 1 { // Only a period that is cut from files needs those in between.
		n.scrapeTimes = slices.Delete(n.scrapeTimes, 1, last)
	}
	n.tracker.CountPending()
	n.noteTime(round.At)
	n.tracker.Settle(round.At, 0)
	n.tracker.ForgetRemoved(round.At)
	n.sampleLoad(round.At)
}
