package status

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const chat = "{name: chat, attainment_target: 0.9, criteria: {server.e2e: 1s}}"

// counts is a component whose first policy a test counts in, 45 seconds ago.
type counts struct {
	*Source
	requests   *tally.RequestStore
	engines    *tally.EngineStore
	loads      []tally.Load
	conditions map[selector.Group]tally.Condition
	replicas   []tally.Replica
	at         time.Time
	sent       byte
}

func newCounts(t testing.TB, policies string) *counts {
	cfg := fixture.Config(t, "policies: ["+policies+"]")
	compiled, err := config.Compile(cfg, zap.NewNop())
	require.NoError(t, err)
	var plans []tally.Plan
	for _, cp := range compiled {
		plans = append(plans, tally.Plan{Policy: cp.Policy, Windows: cp.Windows})
	}
	at, settings := time.Now().Add(-45*time.Second), tally.Settings{MaxGroups: 16_000}
	c := &counts{requests: tally.NewRequestStore(plans, settings, at), engines: tally.NewEngineStore(plans, settings, at), at: at}
	c.Source = &Source{
		Config: cfg, Policies: compiled, Requests: c.requests.Timeline, Engines: c.engines.Timeline, Received: func() Received { return Received{} },
		Snapshot: func(now time.Time) *tally.Snapshot {
			s, requests, engines := &tally.Snapshot{At: now, Loads: c.loads, Dimensions: cfg.Dimensions}, c.requests.Copy(now), c.engines.Copy(now)
			for i, cp := range compiled {
				s.Policies = append(s.Policies, tally.PolicySnapshot{
					Policy: cp.Policy, Windows: cp.Windows, Requests: requests[i], Engines: engines[i], Conditions: c.conditions,
					Replicas: map[selector.Group][]tally.Replica{"m": c.replicas},
				})
			}
			return s
		},
	}
	return c
}

// spans adds requests that took so long; 0 stands for an unknown time.
func (c *counts) spans(group string, count int, ms float64) *counts {
	c.sent++
	r := &source.Request{Weight: float64(count), TraceID: pcommon.TraceID{c.sent}, End: c.at.UnixNano() + int64(c.sent)}
	r.Values[policy.ServerE2E] = judge.Value{MS: ms}
	if ms == 0 {
		r.Values[policy.ServerE2E] = judge.Value{Reason: judge.NumReasons - 1}
	}
	c.requests.Add([]tally.Judged{{Group: []byte(group), Request: r, Judgement: judge.Request(c.Policies[0].Policy, &r.Observation)}}, c.at.Add(time.Second))
	return c
}

// scraped counts requests. No histogram has the untimed ones, and a blind scrape cannot show clients that leave.
type scraped struct {
	fast, slow, untimed, stopped, drivenAway, outage, turnedAway float64
	blind                                                        bool
}

func (c *counts) scrape(group string, s scraped) *counts {
	e := tally.NewEngines(c.Policies[0].Policy)
	e.AddResults([tally.NumResults]float64{tally.Finished: s.fast + s.slow + s.untimed}, !s.blind)
	e.AddObservations(0, s.fast, s.slow, 0)
	e.AddAbandoned(tally.Stopped, s.stopped)
	e.AddAbandoned(tally.DrivenAway, s.drivenAway)
	e.AddTime(60, s.outage)
	e.AddDemand(s.turnedAway, 0)
	c.engines.Add(tally.GroupID{Group: selector.Group(group)}, e, c.at.UnixNano(), c.at)
	return c
}

func (c *counts) now(condition tally.Condition) *counts {
	c.conditions = map[selector.Group]tally.Condition{"m": condition}
	return c
}

func (c *counts) health(serving, stalled, down float64) {
	c.loads = append(c.loads, tally.Load{Group: "m", Engines: [tally.NumHealths]float64{serving, stalled, down}})
}

func (c *counts) get(target string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	c.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, target, http.NoBody))
	return response
}

func (c *counts) status(t *testing.T) (r Report) {
	require.NoError(t, json.Unmarshal(c.get(Path).Body.Bytes(), &r))
	require.Equal(t, http.StatusOK, c.get("/").Code)
	return r
}

func TestStates(t *testing.T) {
	for name, test := range map[string]struct {
		count  func(*counts)
		state  State
		reason string
	}{
		"silence":                  {func(*counts) {}, NoData, "no request was judged by chat in the last 5 minutes"},
		"an idle engine":           {func(c *counts) { c.scrape("m", scraped{}).health(1, 0, 0) }, NoData, "no request"},
		"exactly on target":        {func(c *counts) { c.spans("m", 90, 1).spans("m", 10, 2000) }, OK, "90.0% of the requests in the last 5 minutes met chat, against a target of 90%"},
		"a hair under target":      {func(c *counts) { c.spans("m", 89_996, 1).spans("m", 10_004, 2000) }, Failing, "89.996% of"},
		"under target":             {func(c *counts) { c.spans("m", 89, 1).spans("m", 11, 2000) }, Failing, "89.0% of"},
		"unknown verdicts":         {func(c *counts) { c.spans("m", 80, 1).spans("m", 20, 0) }, AtRisk, "80.0% to 100.0% of"},
		"unmeasurable":             {func(c *counts) { c.spans("m", 20, 0) }, AtRisk, "a criterion cannot be measured"},
		"stop buttons":             {func(c *counts) { c.spans("m", 80, 1).scrape("m", scraped{fast: 80, stopped: 20}) }, OK, "80.0% to 100.0% of"},
		"many stop buttons":        {func(c *counts) { c.spans("m", 70, 1).scrape("m", scraped{fast: 70, stopped: 30}) }, AtRisk, "30 clients left before the end"},
		"only stop buttons":        {func(c *counts) { c.scrape("m", scraped{stopped: 3}) }, AtRisk, "3 clients left"},
		"leavers and no histogram": {func(c *counts) { c.scrape("m", scraped{untimed: 1, drivenAway: 9}) }, Failing, "9 clients left"},
		"only the scrape fails": {func(c *counts) {
			c.spans("m", 9, 1).scrape("m", scraped{}).now(tally.Condition{Unscraped: []string{"pod0"}})
		}, AtRisk, "its scrape fails (pod0)"},
		"clients driven away": {
			func(c *counts) { c.spans("", 61, 1).scrape("m", scraped{fast: 61, drivenAway: 39}) }, Failing,
			"61.0% of the requests in the last 5 minutes met chat, against a target of 90%; 39 clients left before the end, 39 of them after waiting too long",
		},
		"an outage":                {func(c *counts) { c.spans("m", 9, 1).scrape("m", scraped{fast: 9, outage: 20, turnedAway: 1}) }, Failing, "no engine served for 20 s of the last 5 minutes"},
		"one engine of two stalls": {func(c *counts) { c.spans("m", 9, 1).scrape("m", scraped{fast: 9}).health(1, 1, 0) }, Failing, "1 engine is stalled"},
		"one engine of two dies":   {func(c *counts) { c.spans("m", 9, 1).scrape("m", scraped{fast: 9}).health(1, 0, 1) }, OK, "1 engine is down"},
		"one scrape fails":         {func(c *counts) { c.scrape("m", scraped{fast: 9}).health(0, 0, 1) }, OK, "1 engine is down"},
		"no tracing":               {func(c *counts) { c.scrape("m", scraped{fast: 50, slow: 50}) }, Failing, "50.0% of"},
		"the slow spans are lost":  {func(c *counts) { c.spans("m", 50, 1).scrape("m", scraped{fast: 50, slow: 50}) }, Failing, "50.0% of"},
		"a small model fails":      {func(c *counts) { c.spans("big", 1000, 1).spans("small", 5, 2000) }, Failing, "for small, 0.0% of"},
		"an idle model":            {func(c *counts) { c.spans("a", 9, 1).scrape("a", scraped{fast: 9}).scrape("b", scraped{}) }, OK, "100.0% of"},
		"merged groups":            {func(c *counts) { c.spans("a", 9, 1).spans(string(selector.Overflow), 9, 1) }, AtRisk, "for all further groups"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCounts(t, chat)
			test.count(c)
			r := c.status(t)
			assert.Equal(t, test.state, r.State, r.Reason)
			assert.Contains(t, r.Reason, test.reason)
			assert.Equal(t, test.state == NoData, len(r.Advice) > 0)
		})
	}
}

func TestACriterionHasItsOwnTarget(t *testing.T) {
	r := newCounts(t, "{name: chat, criteria: {server.e2e: {max: 1s, attainment_target: 0.99}}}").spans("m", 95, 1).spans("m", 5, 2000).status(t)
	assert.Equal(t, Failing, r.State)
	assert.Contains(t, r.Reason, "95.0% passed server.e2e, against 99%")
}

func TestASilentPolicyKeepsTheWholeFromOK(t *testing.T) {
	r := newCounts(t, chat+", {name: batch, criteria: {server.e2e: 9s}}").spans("m", 9, 1).status(t)
	assert.Equal(t, []State{NoData, NoData, OK}, []State{r.State, r.Policies[0].State, r.Policies[1].State})
}

func TestTheLatestMissesComeNewestFirst(t *testing.T) {
	c := newCounts(t, chat)
	for range 8 {
		c.spans("m", 1, 2000)
	}
	var ids []string
	for _, miss := range c.status(t).Policies[0].Groups[0].LatestMisses {
		ids = append(ids, miss.TraceID[:2])
	}
	assert.Equal(t, []string{"08", "07", "06", "05", "04"}, ids)
}

func TestAThousandGroupsShowTheWorstFirstAndCanBeFiltered(t *testing.T) {
	c := newCounts(t, chat)
	for i := range 1000 {
		c.spans(fmt.Sprintf("model-%03d", i), 100, 1)
	}
	c.spans("model-700", 50, 2000).spans("model-900", 20, 2000)
	page := c.get("/").Body.String()
	assert.Equal(t, groupsPerPage, strings.Count(page, "<details"))
	assert.Regexp(t, `(?s)<b>model-700</b>.*<b>model-900</b>.*<b>model-000</b>.*20 of 1000 groups`, page)
	assert.Equal(t, 10, strings.Count(c.get("/?q=MODEL-55").Body.String(), "<details"))
	assert.NotContains(t, c.get(`/?q="><i>`).Body.String(), `"><i>`)
	assert.Len(t, c.status(t).Policies[0].Groups, 1000)
}

func TestOnlyReadsAreServed(t *testing.T) {
	c, response := newCounts(t, chat), httptest.NewRecorder()
	c.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodPost, Path, http.NoBody))
	assert.Equal(t, http.StatusMethodNotAllowed, response.Code)
	assert.Equal(t, http.StatusNotFound, c.get("/other").Code)
	assert.Regexp(t, `^default-src 'none'; style-src 'sha256-[^ ]+'; script-src 'sha256-[^ ]+';`, c.get("/").Header().Get("Content-Security-Policy"))
}

func TestAdviceFollowsWhatWasReceived(t *testing.T) {
	for want, received := range map[string]Received{
		"--otlp-traces-endpoint": {}, "not requests for these policies: 4": {Ignored: 4}, "matched no policy: 2": {Unmatched: 2},
		"sender's clock": {Judged: 1, Late: 1}, "no engine's among them": {MetricBatches: 3}, "only a baseline": {MetricBatches: 1, EnginePoints: 9},
	} {
		assert.Contains(t, strings.Join(advice(received, config.Default()), "\n"), want)
	}
}

func TestATimelineHoldsWhatItsWindowDoes(t *testing.T) {
	c := newCounts(t, chat).spans("m", 7, 1)
	total := tally.NewRequests(c.Policies[0].Policy)
	for _, row := range c.Requests(tally.GroupID{Group: "m"}, 0, time.Now()).Rows {
		total.Merge(row)
	}
	assert.InDelta(t, 7, total.Total(), 0)
	windows := []time.Duration{time.Hour, 5 * time.Minute, 24 * time.Hour}
	assert.Equal(t, []int{1, 0, 0}, []int{timelineWindow(windows, time.Minute), timelineWindow(windows, 6*time.Minute), timelineWindow(windows, 9*time.Hour)})
}
