package engines

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestARestoredTrackerCountsAsIfItHadNeverStopped(t *testing.T) {
	for _, run := range []string{"queue-leavers", "stall", "untidy", "incident"} {
		const criteria = "server.ttft: 5s, server.e2e: 8s"
		scrapes := fixture.Scrapes(t, fixture.Pages(t, run)...)
		want, got := newCounter(t, criteria).each(scrapes...), newCounter(t, criteria)
		for some := range slices.Chunk(scrapes, 3) {
			saved, next := &stored.State{}, newCounter(t, criteria)
			got.Save(saved, func() {})
			require.NoError(t, saved.Check())
			require.Zero(t, next.Restore(saved, time.Now()))
			next.sum.Merge(got.sum.Counts)
			got = next
			for _, scrape := range some {
				got.Read(scrape, time.Now())
				got.Settle(time.Now(), 0)
			}
		}
		got.Drain(time.Now())
		assert.Equal(t, want.results(), got.results(), run)
		assert.Equal(t, want.observed(0), got.observed(0), run)
		assert.Equal(t, want.sum.OutageSeconds(), got.sum.OutageSeconds(), run)
		// Which first tokens were late is not stored, so that floor starts afresh.
		assert.LessOrEqual(t, got.sum.Abandoned(tally.DrivenAway), want.sum.Abandoned(tally.DrivenAway), run)
		assert.InDelta(t, want.sum.Abandoned(tally.DrivenAway), got.sum.Abandoned(tally.DrivenAway), 10, run)
		assert.Empty(t, got.sum.Doubts(), run)
	}
}
