package report

import (
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"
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
