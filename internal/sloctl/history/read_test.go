package history_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/history"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

func TestProgressAndRoundsOnlyGoForward(t *testing.T) {
	month := fakeprom.NewMonth(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), 3*24*time.Hour, 2)
	server, err := promapi.New(month.Serve().Start(t), promapi.Options{})
	require.NoError(t, err)
	var progress []time.Duration
	var rounds []time.Time
	require.NoError(t, history.Read(t.Context(), history.Query{
		Server: server, Sources: source.NewCatalog(source.Options{}), From: month.Start, To: month.Start.Add(month.Length), StallAfter: time.Minute,
		Round:    func(r history.Round) { rounds = append(rounds, r.At) },
		LeftOut:  func(why string) { t.Error(why) },
		Progress: func(done, _ time.Duration) { progress = append(progress, done) },
	}))
	require.Greater(t, len(progress), 3)
	assert.True(t, slices.IsSorted(progress), progress)
	assert.Equal(t, month.Length, progress[len(progress)-1])
	assert.True(t, slices.IsSortedFunc(rounds, time.Time.Compare))
}
