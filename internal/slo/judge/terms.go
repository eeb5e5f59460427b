package judge

// CriterionOutcome is the result of one criterion for one request.
type CriterionOutcome uint8

// The outcomes of a criterion. NotApplicable counts as passing.
const (
	Pass CriterionOutcome = iota
	Fail
	NotApplicable
	CriterionUnknown
	NumCriterionOutcomes
)

func (o CriterionOutcome) String() string {
	return [...]string{"pass", "fail", "not_applicable", "unknown"}[o]
}

// Verdict is what a request's latencies say, whether or not it succeeded.
type Verdict uint8

// The verdicts.
const (
	CriteriaMet Verdict = iota
	CriteriaMissed
	VerdictUnknown
)

var verdictNames = [...]string{"criteria_met", "criteria_missed", "unknown"}

func (v Verdict) String() string { return verdictNames[v] }

// Outcome is how a request counts: its verdict, unless it failed.
type Outcome uint8

// The outcomes of a request.
const (
	Met Outcome = iota
	Missed
	Unknown
	NumOutcomes
)

func (o Outcome) String() string { return [...]string{"met", "missed", "unknown"}[o] }

// Success is what is known of whether a request was served.
type Success uint8

// The states of knowledge. Most engine spans look the same either way.
const (
	Unverified Success = iota
	Succeeded
	Failed
)

func (s Success) String() string { return [...]string{"unverified", "ok", "failed"}[s] }

// Cause is the phase that a miss is put down to.
type Cause uint8

// The causes.
const (
	Unattributed Cause = iota
	CauseFailed
	CauseQueue
	CausePrefill
	CauseDecode
	CauseFrontend
	CauseTransfer
	CauseNetwork
	NumCauses
)

var causeNames = [NumCauses]string{"unattributed", "failed", "queue", "prefill", "decode", "frontend", "transfer", "network"}

func (c Cause) String() string { return causeNames[c] }
