package dedupe

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"pgregory.net/rapid"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestAnItemIsRememberedWithinBothBoundsAndNeverInvented(t *testing.T) {
	const horizon, capacity = time.Minute, 8
	type entry struct {
		at    time.Time
		order int
	}
	fixture.Check(t, func(t *rapid.T) {
		set, now, counted, order := New(horizon, capacity), time.Unix(1e9, 0), map[Fingerprint]entry{}, 0
		for range 200 {
			now = now.Add(rapid.SampledFrom([]time.Duration{0, 0, time.Second, 20 * time.Second}).Draw(t, "pause"))
			if rapid.IntRange(0, 30).Draw(t, "restart") == 0 {
				saved := set.Save()
				set = New(horizon, capacity)
				set.Restore(saved)
			}
			item, repeated := OfSpan(pcommon.TraceID{1}, pcommon.SpanID{1, rapid.ByteMax(40).Draw(t, "id")}), make([]bool, 1)
			set.Check([]Fingerprint{item}, repeated, now)
			earlier, known := counted[item]
			switch age, newer := now.Sub(earlier.at), order-earlier.order; {
			case !known || newer >= 2*capacity:
				require.False(t, repeated[0])
			case age < horizon && newer < capacity:
				require.True(t, repeated[0])
			}
			if !repeated[0] {
				order++
				counted[item] = entry{now, order}
			}
		}
	})
}

func TestASetGrowsToItsLimitBeforeItForgets(t *testing.T) {
	set, now := New(time.Minute, 4), time.Unix(1, 0)
	set.GrowUpTo(16)
	items, repeated := make([]Fingerprint, 33), make([]bool, 33)
	for i := range items {
		items[i] = Fingerprint(i).With("")
	}
	set.Check(items[:32], repeated, now)
	require.NotContains(t, repeated, true)
	set.Check(items[:32], repeated, now)
	require.NotContains(t, repeated[:32], false)
	require.False(t, set.Forgot())
	set.Check(items[32:], repeated, now)
	require.True(t, set.Forgot())
}

func TestMemoryFollowsTheItemsAndGrowingForgetsNeitherGeneration(t *testing.T) {
	const capacity, older, both = 200_000, 3000, 20_000
	items, repeated := make([]Fingerprint, 2*capacity), make([]bool, 2*capacity)
	for i := range items {
		items[i] = Fingerprint(i).With("")
	}
	set, now := New(time.Minute, capacity), time.Unix(1e9, 0)
	set.Check(items[:older], repeated, now)
	require.LessOrEqual(t, len(set.slots), 4*older)
	now = now.Add(time.Minute)
	for batch := range slices.Chunk(items[older:both], 100) {
		set.Check(batch, repeated, now)
		require.NotContains(t, repeated[:len(batch)], true)
	}
	restored := New(time.Minute, capacity)
	restored.Restore(set.Save())
	for _, s := range []*Set{set, restored} {
		require.LessOrEqual(t, len(s.slots), 4*both)
		s.Check(items, repeated, now)
		require.NotContains(t, repeated[:both], false)
		require.NotContains(t, repeated[both:], true)
		require.Len(t, s.slots, 2*capacity)
	}
}
