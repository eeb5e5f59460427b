package assess

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestTheBudgetLeft(t *testing.T) {
	for name, c := range map[string]struct {
		happen func(*run)
		left   string
	}{
		"no miss spends nothing":       {func(r *run) { r.scraped(100, 0) }, "100%"},
		"half the allowed misses":      {func(r *run) { r.scraped(95, 5) }, "50%"},
		"at the target":                {func(r *run) { r.scraped(90, 10) }, "0%"},
		"overspent":                    {func(r *run) { r.scraped(70, 30) }, "-200%"},
		"a certain loss spends both":   {func(r *run) { r.served(95).left(tally.DrivenAway, 5) }, "50%"},
		"a possible loss spends one":   {func(r *run) { r.served(95).left(tally.Unexplained, 5) }, "50% to 100%"},
		"a doubt leaves no lower":      {func(r *run) { r.scraped(95, 5).Engines.AddDoubt(tally.SeveralPrompts) }, "at most 50%"},
		"no request earns no budget":   {func(*run) {}, ""},
		"nor does an outage alone":     {func(r *run) { r.Engines.AddDemand(20, 0) }, ""},
		"a target of 1 allows no miss": {func(r *run) { r.served(9).policy().Target = 1 }, ""},
		"no target":                    {func(r *run) { r.served(9).policy().Target = 0 }, ""},
	} {
		r := newRun(t)
		c.happen(r)
		left, found := r.BudgetLeft()
		if assert.Equal(t, c.left != "", found, name); found {
			assert.Equal(t, c.left, numbers.Between(left, numbers.Budget), name)
		}
	}
}

func TestMissesSpendNoMoreThanTheLowerBoundAllows(t *testing.T) {
	r := newRun(t).served(40)
	r.Engines.AddDemand(60, 0)
	left, _ := r.BudgetLeft()
	share, _ := r.BudgetShare(60, 60)
	assert.InDelta(t, 6, share, 1e-9)
	assert.InDelta(t, 1-share, left.Lower, 1e-9)
}

func TestWhatThePartsSpendAddsUpToTheWhole(t *testing.T) {
	busy, quiet := newRun(t).scraped(880, 20).left(tally.Unexplained, 10), newRun(t).scraped(50, 10).left(tally.Unexplained, 30)
	whole := newRun(t).scraped(930, 30).left(tally.Unexplained, 40)
	left := tally.Bounds{Lower: 1, Upper: 1}
	for _, part := range []*run{busy, quiet} {
		after, found := whole.BudgetLeftAfter(part.Evidence)
		require.True(t, found)
		left.Lower -= 1 - after.Lower
		left.Upper -= 1 - after.Upper
	}
	assert.InDelta(t, 1-70/100.0, left.Lower, 1e-9)
	assert.InDelta(t, 1-30/96.0, left.Upper, 1e-9)
}
