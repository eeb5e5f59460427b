package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"unicode"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// evaluationJSON is a stormlog.infer.slo_evaluation v1 object. A figure that cannot be had is null.
type evaluationJSON struct {
	Format              string   `json:"format"`
	Version             int      `json:"version"`
	Name                string   `json:"slo_name"`
	Digest              string   `json:"slo_digest"`
	Source              string   `json:"slo_source"`
	Status              string   `json:"status"`
	Reason              *string  `json:"reason"`
	PopulationDeclared  string   `json:"population_declared"`
	PopulationEvaluated string   `json:"population_evaluated"`
	Offered             *float64 `json:"offered"`
	Met                 *float64 `json:"met"`
	Missed              *float64 `json:"missed"`
	Unknown             *float64 `json:"unknown"`
	boundsJSON
	EvidenceCoverage *float64                 `json:"evidence_coverage"`
	PerCriterion     map[string]criterionJSON `json:"per_criterion"`
	Interval         *intervalJSON            `json:"interval"`
	GoodputLower     *float64                 `json:"goodput_lower_rps"`
	GoodputUpper     *float64                 `json:"goodput_upper_rps"`
	GoodputTokens    *float64                 `json:"goodput_lower_output_tps"`
	CohortValid      *bool                    `json:"cohort_valid"`
	CohortIssues     []string                 `json:"cohort_issues"`
	Details          detailsJSON              `json:"details"`
}

type boundsJSON struct {
	Lower *float64 `json:"attainment_lower"`
	Upper *float64 `json:"attainment_upper"`
}

type criterionJSON struct {
	Pass          float64 `json:"pass"`
	Fail          float64 `json:"fail"`
	NotApplicable float64 `json:"not_applicable"`
	Unknown       float64 `json:"unknown"`
	boundsJSON
}

type intervalJSON struct {
	Kind    string   `json:"kind"`
	Start   *int64   `json:"started_at_ns"`
	End     *int64   `json:"ended_at_ns"`
	Seconds *float64 `json:"seconds"`
	Cohort  string   `json:"numerator_cohort"`
}

type detailsJSON struct {
	Group     map[string]string      `json:"group"`
	Overflow  bool                   `json:"overflow,omitempty"`
	Component string                 `json:"component,omitempty"`
	Run       string                 `json:"run,omitempty"`
	Case      string                 `json:"case_id,omitempty"`
	Causes    map[string]float64     `json:"causes"`
	Reached   map[string]reachedJSON `json:"reached"`
	Suspects  []suspectJSON          `json:"suspects"`
	Unclear   bool                   `json:"too_little_evidence_for_suspects,omitempty"`
	Gate      *string                `json:"gate"`
	Obstacles []string               `json:"gate_obstacles,omitempty"`
	Budget    budgetJSON             `json:"budget"`
	Incidents []incidentJSON         `json:"incidents"`
	Counts    *countsJSON            `json:"collector_counts,omitempty"`
	Engine    *engineJSON            `json:"engine"`
}

type budgetJSON struct {
	Lower *float64 `json:"left_lower"`
	Upper *float64 `json:"left_upper"`
}

type reachedJSON struct {
	Share          float64  `json:"share"`
	MS             *float64 `json:"value_ms"`
	LowerMS        *float64 `json:"lower_ms"`
	UpperMS        *float64 `json:"upper_ms"`
	TooFew         bool     `json:"too_few_requests"`
	BucketBoundary bool     `json:"bucket_boundary"`
}

type engineJSON struct {
	Shared        bool     `json:"shared,omitempty"`
	Offered       float64  `json:"offered"`
	Finished      float64  `json:"finished"`
	Failed        float64  `json:"failed"`
	Abandoned     *float64 `json:"abandoned"`
	DrivenAway    *float64 `json:"driven_away"`
	Stopped       *float64 `json:"stopped"`
	Rejected      float64  `json:"rejected"`
	Overdue       float64  `json:"overdue"`
	Killed        float64  `json:"killed"`
	TurnedAway    float64  `json:"turned_away"`
	OutageSeconds *float64 `json:"outage_seconds"`
	offeredJSON
	boundsJSON
	PerCriterion map[string]engineCriterionJSON `json:"per_criterion"`
	Replicas     []view.Replica                 `json:"replicas"`
}

type offeredJSON struct {
	Lower *float64 `json:"offered_attainment_lower"`
	Upper *float64 `json:"offered_attainment_upper"`
}

type engineCriterionJSON struct {
	criterionJSON
	offeredJSON
}

func known[T any](value T, found bool) *T {
	if !found {
		return nil
	}
	return &value
}

func boundsOf(b tally.Bounds, found bool) boundsJSON {
	return boundsJSON{known(b.Lower, found && !b.NoLower), known(b.Upper, found)}
}

func perCriterion(p *policy.Policy, count func(int, judge.CriterionOutcome) float64, share func(int) (tally.Bounds, bool)) map[string]criterionJSON {
	byKey := map[string]criterionJSON{}
	for i, c := range p.Criteria {
		byKey[c.Key.String()] = criterionJSON{
			count(i, judge.Pass), count(i, judge.Fail), count(i, judge.NotApplicable), count(i, judge.CriterionUnknown), boundsOf(share(i)),
		}
	}
	return byKey
}

// JSON writes one object a line.
func JSON(w io.Writer, evaluations []*eval.Evaluation) error {
	for _, e := range evaluations {
		if err := writeLine(w, toJSON(e)); err != nil {
			return err
		}
	}
	return nil
}

// c1Control is what a terminal may act on, and JSON does not have to escape.
var c1Control = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

func writeLine[T evaluationJSON | requestJSON](w io.Writer, object T) error {
	line, err := json.Marshal(object)
	if err != nil {
		return err
	}
	if bytes.ContainsFunc(line, unicode.IsControl) {
		line = c1Control.ReplaceAllFunc(line, func(c []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(c)[0]) })
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

func toJSON(e *eval.Evaluation) evaluationJSON {
	counted, reason := e.Population != eval.EngineMetrics, e.Unmeasurable()
	requests, tokens, hasRates := e.Goodput()
	out := evaluationJSON{
		Format: "stormlog.infer.slo_evaluation", Version: 1, Name: e.Policy.Name, Digest: e.Policy.Digest(), Source: e.Source,
		Status: "evaluated", Reason: known(reason, reason != ""), PopulationDeclared: policy.Population, PopulationEvaluated: e.Population,
		Offered: known(e.Requests.Total(), counted), Met: known(e.Requests.With(judge.Met), counted),
		Missed: known(e.Requests.With(judge.Missed), counted), Unknown: known(e.Requests.With(judge.Unknown), counted),
		boundsJSON: boundsOf(e.Attainment()), EvidenceCoverage: known(e.Requests.EvidenceCoverage()),
		PerCriterion: perCriterion(e.Policy, e.CriterionCount, e.CriterionAttainment),
		GoodputLower: known(requests.Lower, hasRates), GoodputUpper: known(requests.Upper, hasRates), GoodputTokens: known(tokens.Lower, hasRates),
		CohortValid: known(len(e.CohortIssues) == 0, e.CohortIssues != nil), CohortIssues: cohortCodes(e.CohortIssues),
		Details: detailsJSONOf(e),
	}
	if e.Counts != nil {
		out.setCounts(e)
	}
	if reason != "" {
		out.Status = "unmeasurable"
	}
	if i := e.Interval; i != nil {
		out.Interval = &intervalJSON{i.Kind, known(i.Start, i.End != 0), known(i.End, i.End != 0), known(i.Seconds, i.Seconds > 0), i.Cohort}
	}
	return out
}

func detailsJSONOf(e *eval.Evaluation) detailsJSON {
	d := detailsJSON{
		Group: map[string]string{}, Overflow: e.Overflow, Component: e.Component, Run: e.Run, Case: e.Case, Obstacles: e.Obstacles(),
		Incidents: incidentsJSON(e), Suspects: suspectsJSON(e), Unclear: e.TooLittleEvidence, Budget: budgetJSON(boundsOf(e.BudgetLeft())),
		Causes: map[string]float64{}, Reached: map[string]reachedJSON{}, Gate: known(e.Gate().String(), e.Gate() != assess.NoTarget),
	}
	for _, pair := range e.Group {
		d.Group[pair[0]] = pair[1]
	}
	for _, c := range e.Causes() {
		d.Causes[c.Cause.String()] = c.Count
	}
	for i, c := range e.Policy.Criteria {
		share, ms, found := e.Reached(i)
		sure, tried := e.ReachedConfidence(i)
		bounded := tried && !sure.TooFew
		d.Reached[c.Key.String()] = reachedJSON{
			share, known(ms, found), known(sure.LowerMS, bounded), known(sure.UpperMS, bounded && !sure.NoUpper), sure.TooFew,
			found && e.Population == eval.EngineMetrics,
		}
	}
	if n := e.Engines; n != nil {
		d.Engine = &engineJSON{
			e.AllGroups != nil, n.Offered(), n.With(tally.Finished), n.With(tally.EngineFailed),
			known(e.Abandoned()), known(e.DrivenAway()), known(e.Stopped()), n.With(tally.Rejected),
			e.Now.Overdue, n.Killed(), n.TurnedAway(), known(e.OutageSeconds()),
			offeredJSON(boundsOf(e.OfferedAttainment())), boundsOf(e.Evidence().HistogramAttainment()),
			map[string]engineCriterionJSON{},
			view.Replicas(e.Replicas),
		}
		observed := perCriterion(e.Policy, n.Observations, n.CriterionAttainment)
		for i, c := range e.Policy.Criteria {
			d.Engine.PerCriterion[c.Key.String()] = engineCriterionJSON{observed[c.Key.String()], offeredJSON(boundsOf(e.OfferedCriterionAttainment(i)))}
		}
	}
	return d
}

func cohortCodes(issues []eval.CohortIssue) []string {
	codes := make([]string, len(issues))
	for i, issue := range issues {
		codes[i] = issue.Code()
	}
	return codes
}
