package assess

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// run makes up a window of a policy whose target is 90%, and whose first criterion is a limit of one second on TTFT.
type run struct{ Live }

func newRun(t *testing.T, others ...string) *run {
	p, err := policy.ParseFlags(append([]string{"server.ttft:1000"}, others...))
	require.NoError(t, err)
	slices.SortFunc(p.Criteria, func(a, b policy.Criterion) int { return cmp.Compare(b.Key, a.Key) })
	require.Equal(t, policy.ServerTTFT, p.Criteria[0].Key)
	p.Target = 0.9
	r := &run{Live{At: noon, Window: 5 * time.Minute, LastSpan: noon, Scraped: true}}
	r.Figures = tally.Figures{Requests: tally.NewRequests(p), Engines: new(tally.NewEngines(p))}
	return r
}

func (r *run) spans(count, ms float64) *run {
	request := &source.Request{Weight: count}
	request.Values[policy.ServerTTFT] = judge.Value{MS: ms}
	r.Requests.Add(&tally.Judged{Request: request, Judgement: judge.Request(r.policy(), &request.Observation)})
	return r
}

func (r *run) scraped(fast, slow float64) *run {
	r.Engines.AddResults([tally.NumResults]float64{tally.Finished: fast + slow}, true)
	r.Engines.AddObservations(0, fast, slow, 0)
	return r
}

func (r *run) served(count float64) *run { return r.spans(count, 1).scraped(count, 0) }

func (r *run) left(kind tally.AbandonedKind, count float64) *run {
	r.Engines.AddAbandoned(kind, count)
	return r
}

func outageOf(length time.Duration, idle bool) *tally.Outage {
	return &tally.Outage{Start: noon.Add(-length), Until: noon, Idle: idle}
}

func TestBoundsGateAndState(t *testing.T) {
	pod := []string{"pod0"}
	for name, c := range map[string]struct {
		happen func(*run)
		bounds string
		gate   Gate
		state  State
		says   string
	}{
		"healthy":                   {func(*run) {}, "100.0%", Passed, OK, ""},
		"driven away is certain":    {func(r *run) { r.left(tally.DrivenAway, 20) }, "80.0%", Failed, Failing, "waiting too long"},
		"overdue is certain":        {func(r *run) { r.Now.Overdue = 20 }, "80.0%", Failed, Failing, "20 requests are still held"},
		"unexplained is possible":   {func(r *run) { r.left(tally.Unexplained, 20) }, "80.0% to 100.0%", Undecided, AtRisk, "20 clients left"},
		"killed is possible":        {func(r *run) { r.Engines.AddKilled(20) }, "80.0% to 100.0%", Undecided, AtRisk, "died"},
		"stop buttons are no risk":  {func(r *run) { r.left(tally.Stopped, 20) }, "80.0% to 100.0%", Undecided, OK, ""},
		"unless over a quarter":     {func(r *run) { r.left(tally.Stopped, 27) }, "74.8% to 100.0%", Undecided, AtRisk, "27 clients left"},
		"or they are ignored":       {func(r *run) { r.left(tally.Stopped, 80).IgnoreStopped = true }, "100.0%", Passed, OK, ""},
		"unselected stop buttons":   {func(r *run) { r.MaybeStopped = 20 }, "80.0% to 100.0%", Undecided, OK, ""},
		"unselected losses":         {func(r *run) { r.MaybeLost = 20 }, "80.0% to 100.0%", Undecided, AtRisk, "select none of the scrapes"},
		"losses compound":           {func(r *run) { r.left(tally.DrivenAway, 5).Engines.AddDemand(15, 0) }, "80.0% to 94.1%", Undecided, AtRisk, ""},
		"an outage that cost":       {func(r *run) { r.Engines.AddTime(300, 9); r.Engines.AddDemand(20, 0) }, "80.0% to 100.0%", Undecided, Failing, "turned away up to 20"},
		"an outage that did not":    {func(r *run) { r.Engines.AddTime(300, 200) }, "100.0%", Passed, OK, "no engine served for 200 s"},
		"an outage goes on":         {func(r *run) { r.Now.Outage = outageOf(time.Second, false) }, "100.0%", Undecided, Failing, "since Jan 1 11:59:59"},
		"a short idle outage":       {func(r *run) { r.Now.Outage = outageOf(299*time.Second, true) }, "100.0%", Passed, AtRisk, "no engine has served"},
		"a long idle outage":        {func(r *run) { r.Now.Outage = outageOf(5*time.Minute, true) }, "100.0%", Passed, Failing, "no engine has served"},
		"a doubt":                   {func(r *run) { r.Engines.AddDoubt(tally.SeveralPrompts) }, "at most 100.0%", Undecided, AtRisk, "several prompts"},
		"split legs":                {func(r *run) { r.SplitLegs = true }, "100.0%", Undecided, AtRisk, "set prefill"},
		"a stall":                   {func(r *run) { r.Now.Stalled = pod }, "100.0%", Undecided, Failing, "stalled (pod0)"},
		"maybe a stall":             {func(r *run) { r.Now.MaybeStalled = pod }, "at most 100.0%", Undecided, AtRisk, "may be stalled (pod0)"},
		"only the scrape fails":     {func(r *run) { r.Now.Unscraped = pod }, "100.0%", Undecided, AtRisk, "scrape fails (pod0)"},
		"one failed scrape":         {func(r *run) { r.Health[tally.Down] = 1 }, "100.0%", Passed, OK, "1 engine is down"},
		"the scrapes stop":          {func(r *run) { r.Now = tally.Condition{Silent: true, LastScrape: noon} }, "100.0%", Undecided, AtRisk, "data came at Jan 1 12:00:00"},
		"a few spans are missing":   {func(r *run) { r.scraped(8, 0) }, "100.0%", Passed, OK, ""},
		"many spans are missing":    {func(r *run) { r.scraped(9, 0) }, "100.0%", Undecided, AtRisk, "the spans miss much"},
		"the slow spans are absent": {func(r *run) { r.scraped(0, 20) }, "80.0%", Failed, Failing, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRun(t).served(80)
			c.happen(r)
			share, found := r.Attainment()
			require.True(t, found)
			assert.Equal(t, c.bounds, numbers.Between(share, numbers.Percent))
			assert.Equal(t, c.gate, r.Gate())
			state, reason := r.State()
			assert.Equal(t, c.state, state, reason)
			assert.Contains(t, reason, c.says)
		})
	}
}

func TestWithNothingFinishedNothingIsOK(t *testing.T) {
	for _, target := range []float64{0, 0.9} {
		stops, starved := newRun(t).left(tally.Stopped, 3), newRun(t)
		stops.IgnoreStopped, starved.Now.Overdue = true, 3
		for want, r := range map[State]*run{AtRisk: stops, Failing: starved} {
			r.policy().Target = target
			state, reason := r.State()
			assert.Equal(t, want, state, reason)
			assert.NotEqual(t, Passed, r.Gate())
		}
	}
}

func TestTheGateNamesIgnoreStoppedOnlyWhereItWouldDecide(t *testing.T) {
	r := newRun(t).served(80).left(tally.Stopped, 20)
	assert.Contains(t, r.WhyUndecided(), "--ignore-stopped")
	assert.NotContains(t, r.left(tally.Unexplained, 20).WhyUndecided(), "--ignore-stopped")
}

func TestACriterionCountsOnlyTheRequestsPastItsOwnLimit(t *testing.T) {
	for _, r := range []*run{newRun(t).served(80), newRun(t).scraped(80, 0)} {
		r.Now.Overdue, r.Now.OverdueBy[policy.ServerTTFT] = 80, 20
		share, _ := r.CriterionAttainment(0)
		assert.Equal(t, tally.Bounds{Lower: 0.8, Upper: 0.8}, share)
	}
}

func TestSlowGapsAreNeverOK(t *testing.T) {
	for slow, want := range map[float64]struct {
		gate  Gate
		state State
	}{0: {Passed, OK}, 1: {Undecided, AtRisk}} {
		r := newRun(t, "server.itl:10").scraped(80, 0)
		r.Engines.AddObservations(1, 1000, slow, 0)
		state, _ := r.State()
		assert.Equal(t, want.state, state)
		assert.Equal(t, want.gate, r.Gate())
	}
}

func TestAMinuteWithNoTelemetryIsNoData(t *testing.T) {
	for _, c := range []struct {
		quiet   time.Duration
		scraped bool
		want    State
	}{{59 * time.Second, false, OK}, {time.Minute, false, NoData}, {time.Minute, true, OK}} {
		r := newRun(t).spans(80, 1)
		r.LastSpan, r.Scraped = noon.Add(-c.quiet), c.scraped
		state, reason := r.State()
		assert.Equal(t, c.want, state, reason)
		if c.want == NoData {
			assert.Contains(t, reason, "the last data came at Jan 1 11:59:00")
		}
	}
}

func TestHistogramBoundsHoldTheTruthWhenLeaversHadFirstTokens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		r := newRun(t, "server.e2e:1000")
		late, slow, leaving := random.Float64()/2, random.Float64()/2, random.Float64()/2
		observe := func(criterion int, missed bool) {
			if missed {
				r.Engines.AddObservations(criterion, 0, 1, 0)
			} else {
				r.Engines.AddObservations(criterion, 1, 0, 0)
			}
		}
		var met, certain float64
		const offered = 50
		for range offered {
			isLate, isSlow, leaves := random.Float64() < late, random.Float64() < slow, random.Float64() < leaving
			observe(0, isLate)
			switch {
			case leaves && isLate:
				r.left(tally.DrivenAway, 1)
			case leaves:
				r.left(tally.Stopped, 1)
				continue
			default:
				r.Engines.AddResults([tally.NumResults]float64{tally.Finished: 1}, true)
				if observe(1, isSlow); !isLate && !isSlow {
					met++
				}
			}
			certain++
		}
		share, found := r.HistogramAttainment()
		require.True(t, found)
		require.LessOrEqual(t, share.Lower, met/offered+1e-9)
		require.GreaterOrEqual(t, share.Upper, met/certain-1e-9)
	}
}

func TestHistogramBoundsMeetWhereOneHistogramHasJustTheFinished(t *testing.T) {
	share, _ := newRun(t).scraped(90, 10).left(tally.DrivenAway, 100).HistogramAttainment()
	assert.InDelta(t, 0.45, share.Lower, 1e-9)
	assert.InDelta(t, 0.45, share.Upper, 1e-9)
}

func TestSpansThatTheScrapesLackRaiseTheUpperBound(t *testing.T) {
	r := newRun(t).spans(100, 1).scraped(45, 0)
	r.Engines.AddResults([tally.NumResults]float64{tally.EngineFailed: 5}, true)
	share, found := r.OfferedAttainment()
	require.True(t, found)
	assert.InDelta(t, 0.9, share.Lower, 1e-9)
	assert.InDelta(t, 0.95, share.Upper, 1e-9)
}
