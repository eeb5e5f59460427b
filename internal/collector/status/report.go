package status

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// Path is where the Report is served.
const Path = "/api/v1/status"

// GroupsParameter limits how many of each policy's groups the Report has.
const GroupsParameter = "groups"

// State is how a group, a policy or all policies stand.
type State = assess.State

// The states.
const (
	Failing = assess.Failing
	AtRisk  = assess.AtRisk
	NoData  = assess.NoData
	OK      = assess.OK
)

// Report is the status of one component. Its JSON is public.
type Report struct {
	State State `json:"state"`
	// Headline is the answer in one sentence, and Reason has every finding about the worst policy.
	Headline string    `json:"headline"`
	Reason   string    `json:"reason"`
	At       time.Time `json:"at"`
	// Notice says why no engine is seen, and the fix.
	Notice string `json:"notice,omitempty"`
	// Advice says what to check, where a policy has no data.
	Advice    []string  `json:"advice,omitempty"`
	Collector Collector `json:"collector"`
	Received  Received  `json:"received"`
	Policies  []Policy  `json:"policies"`
}

// Collector names the one component that a report covers.
type Collector struct {
	Component  string    `json:"component"`
	InstanceID string    `json:"instance_id"`
	Started    time.Time `json:"started"`
}

// Received counts what has arrived since the start. The first five are spans and log records.
type Received struct {
	Judged                int64 `json:"judged"`
	Unmatched             int64 `json:"unmatched"`
	Ignored               int64 `json:"ignored"`
	Duplicate             int64 `json:"duplicate"`
	Late                  int64 `json:"late"`
	MetricBatches         int64 `json:"metric_batches"`
	EnginePoints          int64 `json:"engine_points"`
	UnmatchedEnginePoints int64 `json:"unmatched_engine_points"`
}

// Policy is the figures of all a policy's groups together, and of each one, worst first.
type Policy struct {
	Name          string  `json:"name"`
	Target        float64 `json:"target,omitempty"`
	WindowSeconds float64 `json:"window_seconds"`
	Summary
	// GroupCount includes the groups that GroupsParameter leaves out.
	GroupCount int `json:"group_count"`
	// Groups is filled in only as it is written, since a reader seldom wants them all.
	Groups []Group `json:"groups"`

	// index is its place in the settings.
	index    int
	counts   *tally.PolicySnapshot
	assessed *assess.Policy
}

// Group is the requests of one group, the engines of one group, or both.
type Group struct {
	// Name is the values of its attributes, for people.
	Name       string            `json:"name"`
	Attributes map[string]string `json:"attributes"`
	Overflow   bool              `json:"overflow,omitempty"`
	Summary
	Replicas     []view.Replica `json:"replicas"`
	LatestMisses []Miss         `json:"latest_misses,omitempty"`
}

// Summary is the state and the figures of the shortest window. A figure that there is no evidence for is nil.
type Summary struct {
	State  State  `json:"state"`
	Reason string `json:"reason"`
	// Attainment is the one number to trust, and Basis says which it is.
	Attainment      *view.Bounds `json:"attainment"`
	Basis           assess.Basis `json:"basis,omitempty"`
	SpanAttainment  *view.Bounds `json:"span_attainment,omitempty"`
	GoodputRequests *view.Bounds `json:"goodput_requests,omitempty"`
	GoodputTokens   *view.Bounds `json:"goodput_tokens,omitempty"`
	Requests        Outcomes     `json:"requests"`
	EngineRequests  *Results     `json:"engine_requests,omitempty"`
	OutageSeconds   float64      `json:"outage_seconds,omitempty"`
	Causes          []Cause      `json:"causes,omitempty"`
	Criteria        []Criterion  `json:"criteria"`
	Engines         *Engines     `json:"engines,omitempty"`
}

// Outcomes counts the requests that left a span or a log record.
type Outcomes struct {
	Met     float64 `json:"met"`
	Missed  float64 `json:"missed"`
	Unknown float64 `json:"unknown"`
}

// Results counts requests by the engines' metrics. DrivenAway and Stopped are among the Abandoned.
// All three are nil where the metrics cannot show clients that leave.
type Results struct {
	Finished   float64  `json:"finished"`
	Failed     float64  `json:"failed"`
	Rejected   float64  `json:"rejected"`
	Abandoned  *float64 `json:"abandoned,omitempty"`
	DrivenAway *float64 `json:"driven_away,omitempty"`
	Stopped    *float64 `json:"stopped,omitempty"`
	// These three are in none of the counts above.
	Overdue    float64 `json:"overdue"`
	Killed     float64 `json:"killed"`
	TurnedAway float64 `json:"turned_away"`
}

// Cause counts the misses that have one cause.
type Cause struct {
	Cause  string  `json:"cause"`
	Misses float64 `json:"misses"`
}

// Criterion is one limit, and the share of requests within it, on the same basis as the policy's.
type Criterion struct {
	Key              string       `json:"key"`
	MaxMS            float64      `json:"max_ms"`
	PerInputTokenMS  float64      `json:"per_input_token_ms,omitempty"`
	PerOutputTokenMS float64      `json:"per_output_token_ms,omitempty"`
	Target           float64      `json:"target,omitempty"`
	Attainment       *view.Bounds `json:"attainment"`
}

// Limit writes the limit with its allowances.
func (c Criterion) Limit() string {
	return numbers.Limit(c.MaxMS, c.PerInputTokenMS, c.PerOutputTokenMS)
}

// Engines is the health and the load of engines at their last scrape.
type Engines struct {
	Serving       float64  `json:"serving"`
	Stalled       float64  `json:"stalled"`
	Down          float64  `json:"down"`
	Running       *float64 `json:"running,omitempty"`
	Waiting       *float64 `json:"waiting,omitempty"`
	KVUtilization *float64 `json:"kv_utilization,omitempty"`
}

// Miss points to a request that missed.
type Miss struct {
	Time    time.Time `json:"time"`
	TraceID string    `json:"trace_id"`
	SpanID  string    `json:"span_id"`
	Cause   string    `json:"cause"`
}
