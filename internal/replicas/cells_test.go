package replicas

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

func TestAReplicaKeepsFewCellsHoweverLongItRuns(t *testing.T) {
	const spans = 10 * maxCells
	// A whole run widens its cells and keeps every request. A live window drops the oldest.
	for window, kept := range map[time.Duration]float64{0: spans, time.Minute: maxCells} {
		table := NewTable([]time.Duration{window})
		for i := range spans {
			addSpan(table, "engine", source.Request{End: noon.UnixNano() - int64(spans-i)*shortestCell})
		}
		cells := table.policies[0].bySpans.groups["traced"]["engine"].cells
		assert.LessOrEqual(t, len(cells), maxCells, window)
		var requests float64
		for _, c := range cells {
			for _, count := range c.ended {
				requests += count
			}
		}
		assert.Equal(t, kept, requests, window)
	}
}
