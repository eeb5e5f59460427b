package replicas

import (
	"strconv"
	"testing"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// BenchmarkDescribe compares the whole of Describe with the part that holds the lock, which spans wait for.
func BenchmarkDescribe(b *testing.B) {
	const engines, window = 1000, 5 * time.Minute
	table := NewTable([]time.Duration{window})
	for i := range engines {
		for age := time.Duration(0); age < window; age += window / cellsPerWindow {
			addSpan(table, strconv.Itoa(i), source.Request{End: noon.Add(-age).UnixNano()})
		}
	}
	b.Run("whole", func(b *testing.B) {
		for b.Loop() {
			table.Describe(0, nil, false)
		}
	})
	b.Run("locked", func(b *testing.B) {
		for b.Loop() {
			table.copyRows(0)
		}
	})
}
