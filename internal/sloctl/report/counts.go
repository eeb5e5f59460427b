package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func countsNote(e *eval.Evaluation) string {
	outcomes := e.Counts.Outcomes(tally.Joint)
	parts := []string{fmt.Sprintf("%s/%s offered", count(outcomes[tally.OfferedMet]), count(e.Counts.Total()))}
	for _, o := range []tally.OfferedOutcome{tally.OfferedUnknown, tally.OfferedStopped} {
		if outcomes[o] > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", count(outcomes[o]), o))
		}
	}
	return strings.Join(parts, ", ") + ", as the Collectors counted them"
}

// sourcesOf says which figures rest on the Collectors' counts. With others, it speaks of a page on which not all groups have them.
func sourcesOf(e *eval.Evaluation, others bool) []string {
	first := "The attainment, the budget and the days are from the Collectors' own counts, slo.offered.requests"
	if others {
		first += ", for the groups whose details say so"
	}
	if e.Engines == nil {
		return []string{first + ".", "The server has no engine's metrics, so no incident can be found, and nothing shows whether the Collectors watch every engine."}
	}
	return []string{first + ".", "The incidents and all other figures are from the engines' metrics."}
}

// aboutCounts adds what the counts may lack.
func aboutCounts(e *eval.Evaluation) []string {
	sentences := sourcesOf(e, false)
	switch uncounted := math.Round(e.Evidence().Uncounted()); {
	case uncounted > 0 && e.Engines == nil:
		return append(sentences, "The bounds allow for about "+count(uncounted)+" requests that came while a Collector restarted.")
	case uncounted > 0:
		return append(sentences, "The bounds allow for "+count(uncounted)+" requests that only the engines' metrics show.")
	case uncounted < 0:
		return append(sentences, "The bounds allow for "+count(-uncounted)+" requests that only the Collectors' counts show.")
	default:
		return sentences
	}
}
