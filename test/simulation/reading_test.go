package simulation

import (
	"encoding/json"
	"time"
)

// start is when every run begins. It is in the past, and later than the start of a fake clock.
var start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// view is one of the three places that give figures.
type view string

const (
	metricsView view = "metrics"
	statusView  view = "status"
	evalView    view = "eval"
)

// allModels stands for a policy's groups together, and unnamedModel for a group that should have had a model.
const (
	allModels    = ""
	unnamedModel = "(none)"
)

// The verdicts that the invariants name: two states and two results of a gate.
const (
	stateOK      = "ok"
	stateFailing = "failing"
	gatePassed   = "passed"
	gateFailed   = "failed"
)

// reading is what one view says of one model, or of all, over the whole run.
type reading struct {
	View  view   `json:"view"`
	Model string `json:"model,omitempty"`
	// Verdict is a state or a gate's result. The metrics have none.
	Verdict string `json:"verdict,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Lower and Upper bound offered attainment. One that is withheld is nil.
	Lower  *float64 `json:"lower"`
	Upper  *float64 `json:"upper"`
	Counts counts   `json:"counts"`
}

// counts has the names of the status JSON and of eval's. One that is not given is 0.
type counts struct {
	Finished      float64 `json:"finished"`
	Failed        float64 `json:"failed,omitempty"`
	Rejected      float64 `json:"rejected,omitempty"`
	Abandoned     float64 `json:"abandoned,omitempty"`
	DrivenAway    float64 `json:"driven_away,omitempty"`
	Overdue       float64 `json:"overdue,omitempty"`
	Killed        float64 `json:"killed,omitempty"`
	TurnedAway    float64 `json:"turned_away,omitempty"`
	OutageSeconds float64 `json:"outage_seconds,omitempty"`
	// OfferedMet and OfferedMissed are those of slo.offered.requests.
	OfferedMet    float64 `json:"offered_met,omitempty"`
	OfferedMissed float64 `json:"offered_missed,omitempty"`
	// Judged is the requests counted from spans.
	Judged float64 `json:"judged,omitempty"`
}

func (r reading) approves() bool { return r.Verdict == stateOK || r.Verdict == gatePassed }
func (r reading) condemns() bool { return r.Verdict == stateFailing || r.Verdict == gateFailed }

func (r reading) String() string {
	text, _ := json.Marshal(r) // Its numbers came from JSON or are finite.
	return string(text)
}

// answers is all that the product said of a run.
type answers struct {
	readings []reading
	// firstAlarm is the first time that the status was failing, with its reason, or empty.
	firstAlarm string
	// stateInSilence is the state a minute after all telemetry has stopped.
	stateInSilence string
	// askedEval tells that the run went through files too.
	askedEval    bool
	exitCode     int
	evalMessages string
}

func (a answers) find(v view, model string) (reading, bool) {
	for _, r := range a.readings {
		if r.View == v && r.Model == model {
			return r, true
		}
	}
	return reading{}, false
}
