package tally_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"pgregory.net/rapid"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var twoLimits = &policy.Policy{Name: "p", Criteria: []policy.Criterion{{Key: policy.ServerE2E, MaxMS: 10}, {Key: policy.ServerTTFT, MaxMS: 10}}}

func never(tally.GroupID, uint64) bool { return false }

func drawRequest(t *rapid.T, end time.Time) tally.Judged {
	r := &source.Request{Observation: judge.Blank(judge.ClientBoundary, judge.NotMeasured), End: end.UnixNano()}
	for _, c := range twoLimits.Criteria {
		r.Values[c.Key] = judge.Millis(rapid.SampledFrom([]float64{-1, 5, 10, 20}).Draw(t, "ms"))
	}
	r.Success = rapid.SampledFrom([]judge.Success{judge.Unverified, judge.Unverified, judge.Failed}).Draw(t, "success")
	r.Weight, r.OutputTokens = rapid.SampledFrom([]float64{1, 2.5}).Draw(t, "weight"), float64(rapid.IntRange(0, 99).Draw(t, "tokens"))
	return tally.Judged{Request: r, Judgement: judge.Request(twoLimits, &r.Observation)}
}

// bruteForce is a count that shares no code with the store's.
type bruteForce struct{ all, met, unknown, goodTokens, ttftPassed float64 }

func countBetween(requests []*source.Request, from, to time.Time) (sum bruteForce) {
	for _, r := range requests {
		if r.End < from.UnixNano() || r.End >= to.UnixNano() {
			continue
		}
		sum.all += r.Weight
		e2e, ttft := r.Values[policy.ServerE2E], r.Values[policy.ServerTTFT]
		if r.Success != judge.Failed && ttft.Known() && ttft.MS <= 10 {
			sum.ttftPassed += r.Weight
		}
		switch {
		case r.Success == judge.Failed || e2e.MS > 10 || ttft.MS > 10:
		case e2e.Known() && ttft.Known():
			sum.met += r.Weight
			sum.goodTokens += r.Weight * r.OutputTokens
		default:
			sum.unknown += r.Weight
		}
	}
	return sum
}

// Requests end anywhere, in any order. Copies are taken on whole minutes after
// the lateness, where the windows' edges are exact.
func TestWindowsEqualABruteForceCount(t *testing.T) {
	fixture.Check(t, func(t *rapid.T) {
		lateness := rapid.SampledFrom([]time.Duration{0, 10 * time.Second, 2 * time.Minute}).Draw(t, "lateness")
		start := time.Unix(1_800_000_000, 0).Add(lateness)
		plan := tally.Plan{Policy: twoLimits, Windows: []time.Duration{time.Minute, 5 * time.Minute, time.Hour}}
		store := tally.NewRequestStore([]tally.Plan{plan}, tally.Settings{Lateness: lateness, MinRateSpan: time.Second, MaxGroups: 1}, start)
		var sent []*source.Request
		now := start
		for range rapid.IntRange(1, 12).Draw(t, "flushes") {
			for range rapid.IntRange(1, 80).Draw(t, "requests") {
				horizon := rapid.SampledFrom([]time.Duration{time.Minute, 10 * time.Minute, 3 * time.Hour}).Draw(t, "horizon")
				j := drawRequest(t, now.Add(-time.Duration(rapid.Int64Range(0, int64(horizon)).Draw(t, "age"))))
				store.Add([]tally.Judged{j}, now)
				sent = append(sent, j.Request)
			}
			now = now.Add(time.Duration(rapid.IntRange(0, 20).Draw(t, "minutes")) * time.Minute)
			if rapid.Bool().Draw(t, "swept") {
				store.Sweep(now, never)
			}
			copied, end := store.Copy(now)[0][0], now.Add(-lateness)
			columns := tally.RequestColumns{Policy: twoLimits}
			require.Equal(t, countBetween(sent, time.Unix(0, 0), now.Add(1)).all, tally.Requests{Columns: columns, Counts: copied.Totals}.Total())
			for _, w := range copied.Windows {
				checkWindow(t, tally.Requests{Columns: columns, Counts: w.Counts}, countBetween(sent, end.Add(-w.Length), end))
				require.InDelta(t, wantSeconds(sent, start, end, w.Length), w.Seconds, 1e-9)
			}
		}
	})
}

func checkWindow(t *rapid.T, got tally.Requests, want bruteForce) {
	require.Equal(t, want.all, got.Total())
	require.Equal(t, want.goodTokens, got.GoodTokens().Lower)
	attainment, found := got.Attainment()
	require.Equal(t, want.all > 0, found)
	if !found {
		return
	}
	require.Equal(t, want.met/want.all, attainment.Lower)
	require.Equal(t, (want.met+want.unknown)/want.all, attainment.Upper)
	ttft, _ := got.CriterionAttainment(1)
	require.Equal(t, want.ttftPassed/want.all, ttft.Lower)
	for _, b := range []tally.Bounds{attainment, ttft, got.Good(), got.GoodTokens()} {
		require.LessOrEqual(t, b.Lower, b.Upper)
	}
}

func wantSeconds(sent []*source.Request, started, end time.Time, length time.Duration) float64 {
	from, windowStart := started.UnixNano(), end.Add(-length).UnixNano()
	for _, r := range sent {
		if r.End >= windowStart && r.End < end.UnixNano() {
			from = min(from, r.End)
		}
	}
	if seconds := time.Duration(end.UnixNano() - max(from, windowStart)).Seconds(); seconds >= 1 {
		return seconds
	}
	return 0
}

// At any other time, each edge is within 1/60 of the window's length.
func TestWindowEdgesAreWithinASixtieth(t *testing.T) {
	fixture.Check(t, func(t *rapid.T) {
		length := time.Duration(rapid.Int64Range(int64(time.Second), int64(7*24*time.Hour)).Draw(t, "length"))
		lateness := time.Duration(rapid.Int64Range(0, int64(length)).Draw(t, "lateness"))
		now := time.Unix(1_800_000_000, rapid.Int64Range(0, int64(length)).Draw(t, "phase"))
		store := tally.NewRequestStore([]tally.Plan{{Policy: twoLimits, Windows: []time.Duration{length}}}, tally.Settings{Lateness: lateness, MaxGroups: 1}, now)
		var sent []*source.Request
		for step := range time.Duration(300) {
			j := drawRequest(t, now.Add(-length/128*step))
			store.Add([]tally.Judged{j}, now)
			sent = append(sent, j.Request)
		}
		got := tally.Requests{Counts: store.Copy(now)[0][0].Windows[0].Counts}.Total()
		end, slack := now.Add(-lateness), length/60
		require.GreaterOrEqual(t, got, countBetween(sent, end.Add(-length), end.Add(-slack)).all)
		require.LessOrEqual(t, got, countBetween(sent, end.Add(-length-2*slack), end).all)
	})
}

func TestTakingACopyChangesNothing(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	store := tally.NewRequestStore([]tally.Plan{{Policy: twoLimits, Windows: []time.Duration{time.Minute}}}, tally.Settings{MaxGroups: 1}, now)
	miss := &source.Request{Observation: judge.Observation{Success: judge.Failed}, TraceID: pcommon.TraceID{1}, End: now.UnixNano() - 1, Weight: 1}
	store.Add([]tally.Judged{{Request: miss, Judgement: judge.Request(twoLimits, &miss.Observation)}}, now)
	store.Sweep(now, never)
	first := store.Copy(now)
	require.Len(t, first[0][0].Exemplars, 1)
	require.Zero(t, tally.Requests{Counts: store.Copy(now.Add(time.Hour))[0][0].Windows[0].Counts}.Total())
	require.Equal(t, first, store.Copy(now))

	store.Sweep(now.Add(time.Hour), func(tally.GroupID, uint64) bool { return true })
	require.Empty(t, store.Copy(now)[0])
}
