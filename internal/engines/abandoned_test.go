package engines

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"pgregory.net/rapid"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestRecordedIncidents(t *testing.T) {
	for _, c := range []struct {
		run, criteria string
		abandoned     float64
		// drivenAway is a range: the scrapes give only a floor.
		drivenAway [2]float64
	}{
		{"queue-leavers", "server.ttft: 5s", 400, [2]float64{377, 380}},
		{"timeouts", "server.e2e: 8s", 327, [2]float64{325, 327}},
		{"stall", "server.ttft: 5s", 286, [2]float64{280, 286}},
		{"crash", "server.ttft: 5s", 0, [2]float64{}},
		{"untidy", "server.ttft: 1s, server.e2e: 10s", 34, [2]float64{}},
		{"idle-after-stops", "server.ttft: 1s, server.e2e: 10s", 22, [2]float64{}},
	} {
		scrapes := fixture.Scrapes(t, fixture.Pages(t, c.run)...)
		var split []pmetric.Metrics
		for i, scrape := range scrapes {
			parts := fixture.Split(scrape)
			if i%2 == 0 {
				slices.Reverse(parts)
			}
			split = append(split, parts...)
		}
		for how, got := range map[string]*counter{
			"whole": newCounter(t, c.criteria).each(scrapes...), "in pieces": newCounter(t, c.criteria).read(split...),
			"each piece counted at once": newCounter(t, c.criteria).each(split...),
		} {
			assert.Equal(t, c.abandoned, got.sum.With(tally.Abandoned), "%s, %s", c.run, how)
			assert.Zero(t, got.sum.Abandoned(tally.Unexplained), "%s, %s", c.run, how)
			assert.Empty(t, got.sum.Doubts(), "%s, %s", c.run, how)
			if how != "each piece counted at once" || c.drivenAway[1] == 0 {
				assert.GreaterOrEqual(t, got.sum.Abandoned(tally.DrivenAway), c.drivenAway[0], "%s, %s", c.run, how)
				assert.LessOrEqual(t, got.sum.Abandoned(tally.DrivenAway), c.drivenAway[1], "%s, %s", c.run, how)
			}
		}
	}
	batched := newCounter(t, "server.ttft: 5s").each(fixture.Scrapes(t, fixture.Pages(t, "batched")...)...)
	assert.LessOrEqual(t, batched.sum.With(tally.Abandoned), 74.0)
	assert.Len(t, batched.sum.Doubts(), 1)
}

func TestWhoLeftAndWhy(t *testing.T) {
	start := []string{served(0, 0, done(0)), served(10, 0, done(10))}
	then := func(pages ...string) []string { return append(slices.Clone(start), pages...) }
	busy := func(l load) load { l.firstTokens, l.running = l.firstTokens+5, 5; return l }
	admissions := func(count int) string {
		return fmt.Sprintf("vllm:admission_rejections_total{reason=\"full\"} %d\n", count)
	}
	errors := func(count int) string {
		return fmt.Sprintf("vllm:request_success_total{finished_reason=\"error\"} %d\n", count)
	}
	ranked := func(ok, errors int) string {
		engine := done(ok)
		engine.labels = `engine="0",`
		return served(ok, errors, engine)
	}
	stopping := func(stops ...int) (pages []string) {
		left := 0
		for i, count := range stops {
			left += count
			pages = append(pages, served(3*i+left, 0, load{firstTokens: 3*i + left + 1, finished: 3 * i, tokens: 9 * i, running: 1}))
		}
		return pages
	}
	withoutHTTP := func(loads ...load) (pages []string) {
		for _, l := range loads {
			pages = append(pages, l.String())
		}
		return pages
	}
	for name, c := range map[string]struct {
		pages    []string
		want     kinds
		rejected float64
		doubted  bool
	}{
		"left in the queue":                       {pages: then(waited(30, served(50, 0, done(20)))), want: kinds{30}},
		"quick cancels are stop buttons":          {pages: then(served(50, 0, done(20))), want: kinds{0, 30}},
		"only those that waited were driven away": {pages: then(waited(12, served(50, 0, done(20)))), want: kinds{12, 18}},
		"stop buttons":                            {pages: then(waited(30, served(50, 0, load{firstTokens: 50, finished: 20, tokens: 99}))), want: kinds{0, 30}},
		"late first tokens":                       {pages: then(waited(30, served(50, 0, load{firstTokens: 50, slowTokens: 25, finished: 20, tokens: 99}))), want: kinds{25, 5}},
		"the greatest floor":                      {pages: then(waited(30, served(50, 0, load{firstTokens: 40, slowTokens: 15, finished: 20, tokens: 99}))), want: kinds{25, 5}},
		"two choices":                             {pages: then(served(20, 0, load{firstTokens: 30, finished: 30, calls: 20, tokens: 99}))},
		"streamed input":                          {pages: then(served(20, 0, load{firstTokens: 220, finished: 20, tokens: 99}))},
		"skew either way":                         {pages: then(served(18, 0, busy(done(20))), served(32, 0, busy(done(30))), served(40, 0, done(40)))},
		"a burst between counts":                  {pages: then(served(10, 0, done(42)), served(50, 0, done(50)))},
		"history":                                 {pages: []string{served(900, 9, done(700)), served(910, 9, done(710))}},
		"a restart":                               {pages: then(served(900, 0, done(900)), waited(5, served(9, 0, done(4)))), want: kinds{5}},
		"counters that had been filtered out": {
			pages: []string{done(900).String(), done(900).String(), done(900).String(), served(1910, 0, done(910)), waited(5, served(1925, 0, done(920)))}, want: kinds{5},
		},
		"a surge after several prompts a call": {
			pages: then(served(20, 0, done(120)), waited(50, served(80, 0, done(130))), waited(50, served(80, 0, done(130)))), want: kinds{50}, doubted: true,
		},
		"several prompts, in two scrapes": {pages: []string{start[0], served(20, 0, done(120))}, doubted: true},
		"server errors":                   {pages: then(served(10, 6, done(10))), rejected: 6},
		"errors that the engine counts too": {
			pages: then(served(10, 0, done(10)), served(10, 6, done(10))+admissions(4), served(10, 9, done(10))+admissions(7)), rejected: 9,
		},
		"the same, with a rank's label on the engine alone": {
			pages: []string{ranked(0, 0), ranked(9, 0), ranked(9, 0), ranked(9, 50) + admissions(50)}, rejected: 50,
		},
		"streamed errors beside rejections": {
			pages: then(served(10, 0, done(10))+errors(0), served(30, 10, load{firstTokens: 30, finished: 20, calls: 30, tokens: 99})+errors(10)+admissions(10)), rejected: 10,
		},
		"stop buttons that wait to be confirmed": {pages: stopping(0, 0, 0, 2, 2, 0, 1, 2, 0, 0), want: kinds{0, 7}},
		"aborts among the calls":                 {pages: then(served(30, 0, load{firstTokens: 30, finished: 20, aborted: 10, tokens: 99})), want: kinds{0, 10}},
		"aborts that are no calls":               {pages: then(served(30, 0, load{firstTokens: 30, finished: 20, calls: 20, aborted: 10, tokens: 99})), want: kinds{0, 10}},
		"aborts in the queue, no HTTP":           {pages: withoutHTTP(load{}, load{firstTokens: 50, finished: 50, aborted: 50, slowEnds: 100}), want: kinds{50}},
		"aborts with no token, no HTTP":          {pages: withoutHTTP(load{}, load{firstTokens: 50, finished: 50, aborted: 50}), want: kinds{50}},
		"later aborts, no HTTP":                  {pages: withoutHTTP(load{}, load{firstTokens: 100, finished: 80, aborted: 20}), want: kinds{0, 0, 20}},
		"late first tokens, no HTTP":             {pages: withoutHTTP(load{}, load{firstTokens: 50, slowTokens: 25, finished: 20}), want: kinds{25, 0, 5}},
		"a front end that lags":                  {pages: withoutHTTP(load{}, load{firstTokens: 100, finished: 60}, done(100))},
	} {
		got := newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, c.pages...)...)
		assert.Equal(t, c.want, kindsOf(got.sum), name)
		assert.Equal(t, c.rejected, got.sum.With(tally.Rejected), name)
		assert.Equal(t, c.doubted, len(got.sum.Doubts()) > 0, name)
	}
}

func TestAFinishJustWithinASecondMayBeASlowResponse(t *testing.T) {
	pages := []string{served(0, 0, done(0)), served(10, 0, done(10)), waited(30, served(50, 0, done(20)))}
	for i := range pages {
		pages[i] = strings.ReplaceAll(pages[i], `"0.85"`, `"0.92"`)
	}
	assert.Equal(t, kinds{20, 10}, kindsOf(newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, pages...)...).sum))
}

func TestALastingLeadOfTheEngineIsADoubtOnlyBeyondSkew(t *testing.T) {
	for claim, c := range map[string]struct {
		calls, lead int
		doubted     bool
	}{
		"two may be between the counters":         {10, 2, false},
		"three may not":                           {10, 3, true},
		"or a tenth of a second of a busy server": {500, 10, false},
		"but no more":                             {500, 11, true},
	} {
		f := newFleet(t, "server.ttft: 1s").run(newLife(2, c.calls)).run(series(3, func(i int) string {
			return served((2+i)*c.calls-c.lead, 0, done((2+i)*c.calls))
		}))
		assert.Equal(t, c.doubted, len(f.sum.Doubts()) > 0, claim)
	}
}

func TestFirstTokensWithNoEndAreUnexplainedWithoutTheGauges(t *testing.T) {
	withoutGauges := func(page string) string { return strings.ReplaceAll(page, "vllm:num_requests", "other") }
	for page, want := range map[string]float64{vllm(100, 60, 40, 0): 0, withoutGauges(vllm(100, 60, 40, 0)): 40} {
		f, got := newFleet(t, "server.ttft: 1s"), 0.0
		f.OnLoss = func(_ selector.PolicySet, _, unexplained float64) { got += unexplained }
		f.run([]string{idleAt(0), page}).Drain(f.now)
		assert.Equal(t, want, got)
	}
}

func TestTheSkewOfABusyServerIsInventedOnceAtMost(t *testing.T) {
	pages, calls := []string{served(0, 0, done(0))}, 0
	for range 10 {
		for _, skew := range []int{0, 8, 8, 0} {
			calls += 500
			pages = append(pages, served(calls+skew, 0, load{firstTokens: calls + 99, finished: calls, tokens: calls, running: 99}))
		}
		calls += 99
		pages = append(pages, times(3, served(calls, 0, done(calls)))...)
	}
	got := newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, pages...)...)
	assert.LessOrEqual(t, got.sum.With(tally.Abandoned), 8.0)
	assert.Empty(t, got.sum.Doubts())
}

func TestTheModelsOfAServerShareItsHTTPCounters(t *testing.T) {
	page := func(ok, finished, waiting int) string {
		calm, busy := done(finished), done(finished)
		calm.labels, busy.labels, busy.waiting = `model_name="calm",`, `model_name="busy",`, waiting
		return served(ok, 0, calm, busy)
	}
	got := newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, page(0, 0, 0), page(20, 10, 9), waited(30, page(70, 20, 9)))...)
	assert.Equal(t, kinds{30}, kindsOf(got.byGroup["busy"]))
	assert.Equal(t, kinds{}, kindsOf(got.byGroup["calm"]))
}

func TestOtherProgramsHTTPCountersAreNotFollowed(t *testing.T) {
	got := newCounter(t, "server.ttft: 1s").each(fixture.Scrapes(t, served(1, 1), served(50, 50))...)
	assert.Empty(t, got.targets)
}

// simulatedServer has requests that arrive, get a first token, and finish or are left at random.
type simulatedServer struct {
	load
	answered int
	// The choices of each call in the engine, and its prompts.
	queued, started [][2]int
}

// advance returns how many clients left.
func (s *simulatedServer) advance(t *rapid.T, maxPrompts int, drain bool) (left int) {
	for range rapid.IntRange(0, 12).Draw(t, "arrivals") {
		s.queued = append(s.queued, [2]int{rapid.IntRange(1, 3).Draw(t, "n"), rapid.IntRange(1, maxPrompts).Draw(t, "prompts")})
	}
	// Each call stays, moves on or is left.
	move := func(calls [][2]int, moveOn func(choices, prompts int)) (stay [][2]int) {
		for _, call := range calls {
			switch fate := rapid.IntRange(0, 5).Draw(t, "fate"); {
			case fate == 5:
				s.answered, left = s.answered+1, left+1
			case fate == 4 && !drain:
				stay = append(stay, call)
			default:
				moveOn(call[0], call[1])
			}
		}
		return stay
	}
	s.queued = move(s.queued, func(choices, prompts int) {
		s.started, s.firstTokens, s.tokens = append(s.started, [2]int{choices, prompts}), s.firstTokens+choices*prompts, s.tokens+1
	})
	s.started = move(s.started, func(choices, prompts int) {
		s.answered, s.finished, s.calls = s.answered+1, s.finished+choices*prompts, s.calls+prompts
	})
	s.running, s.waiting = 0, 0
	for _, call := range s.started {
		s.running += call[0] * call[1]
	}
	for _, call := range s.queued {
		s.waiting += call[0] * call[1]
	}
	return left
}

// skewed is how many requests a scrape may catch between two counters.
const skewed = 2

func TestTheHTTPRuleNeverInventsAndIsExactWhenIdle(t *testing.T) {
	fixture.Check(t, func(rt *rapid.T) {
		c, server, at := newCounter(t, "server.ttft: 1s"), &simulatedServer{}, time.Now()
		maxPrompts, born := rapid.SampledFrom([]int{1, 1, 3}).Draw(rt, "most prompts"), 1
		takeScrape := func(skew int) {
			page := served(server.answered-skew, 0, server.load) + created(born) + fmt.Sprintf("http_request_duration_highr_seconds_created %d\n", born)
			c.Read(fixture.Scrape(t, page, at), at)
			c.CountPending()
		}
		takeScrape(0)
		left, scrapedAnswers := 0, 0
		for range rapid.IntRange(1, 25).Draw(rt, "steps") {
			at = at.Add(5 * time.Second)
			idle := rapid.IntRange(0, 3).Draw(rt, "drain") == 3
			left += server.advance(rt, maxPrompts, idle)
			if !idle && rapid.IntRange(0, 4).Draw(rt, "lost scrape") == 4 {
				continue
			}
			skew := 0
			if !idle { // Requests that the engine has finished, and the server has not answered yet.
				skew = rapid.IntRange(0, min(skewed, server.answered-scrapedAnswers)).Draw(rt, "skew")
			}
			takeScrape(skew)
			if idle { // A quick response may be that of a request which the gauges do not show yet.
				at = at.Add(5 * time.Second)
				takeScrape(0)
			}
			scrapedAnswers = server.answered - skew
			got := c.sum.With(tally.Abandoned)
			require.LessOrEqual(rt, got, float64(left+skewed))
			split := kindsOf(c.sum)
			require.Equal(rt, got, split[0]+split[1]+split[2])
			if idle && maxPrompts == 1 {
				require.Equal(rt, float64(left), got)
				require.Empty(rt, c.sum.Doubts())
			}
			if idle && rapid.IntRange(0, 3).Draw(rt, "restart") == 3 {
				server, born, scrapedAnswers = &simulatedServer{}, born+1, 0
			}
		}
	})
}
