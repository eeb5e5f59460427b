package report

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

type incidentJSON struct {
	Start       string          `json:"start"`
	End         string          `json:"end"`
	Missed      float64         `json:"missed"`
	BudgetShare *float64        `json:"budget_share"`
	Replicas    []string        `json:"replicas"`
	Cause       incidents.Cause `json:"cause"`
	Text        string          `json:"text"`
	Advice      string          `json:"advice"`
}

func incidentsJSON(e *eval.Evaluation) []incidentJSON {
	stamp := func(at int64) string { return time.Unix(0, at).UTC().Format(time.RFC3339) }
	list := []incidentJSON{}
	for _, i := range e.Incidents {
		list = append(list, incidentJSON{stamp(i.Start), stamp(i.End), i.Missed, i.BudgetShare, append([]string{}, i.Replicas...), i.Cause, i.Text(), i.Advice()})
	}
	return list
}

// countsJSON is what Collectors counted in slo.offered.requests.
type countsJSON struct {
	SeenBy  string  `json:"seen_by"`
	Met     float64 `json:"met"`
	Missed  float64 `json:"missed"`
	Unknown float64 `json:"unknown"`
	Stopped float64 `json:"stopped"`
	// Uncounted is negative where they counted more than the engines did.
	Uncounted float64 `json:"uncounted"`
}

func (out *evaluationJSON) setCounts(e *eval.Evaluation) {
	o := e.Counts.Outcomes(tally.Joint)
	c := countsJSON{e.Counts.By.String(), o[tally.OfferedMet], o[tally.OfferedMissed], o[tally.OfferedUnknown], o[tally.OfferedStopped], e.Evidence().Uncounted()}
	out.PopulationEvaluated, out.Details.Counts = eval.Offered, &c
	out.Offered, out.Met, out.Missed, out.Unknown = new(e.Counts.Total()), &c.Met, &c.Missed, new(c.Unknown+c.Stopped)
}

type suspectJSON struct {
	Attribute string  `json:"attribute"`
	Value     string  `json:"value"`
	OfMisses  float64 `json:"share_of_misses"`
	OfOthers  float64 `json:"share_of_others"`
	Text      string  `json:"text"`
}

func suspectsJSON(e *eval.Evaluation) []suspectJSON {
	list := []suspectJSON{}
	for _, s := range e.Suspects {
		list = append(list, suspectJSON{s.Attribute, s.Value, s.OfMisses, s.OfOthers, suspectSentence(s)})
	}
	return list
}
