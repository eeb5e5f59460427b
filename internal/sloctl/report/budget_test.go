package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestAnOverspentBudgetIsNoneLeft(t *testing.T) {
	for left, want := range map[tally.Bounds][2]string{
		{Lower: 0.33, Upper: 0.33}:             {"33%", ""},
		{Lower: -1e-15, Upper: -1e-15}:         {"0%", ""},
		{Lower: -0.001, Upper: -0.001}:         {"none", "the misses were 100.1% of what the target allows"},
		{Lower: -60.31, Upper: -58.96}:         {"none", "the misses were 60 times what the target allows, or more"},
		{Lower: -5.54, Upper: 1}:               {"none to 100%", "at worst, the misses were 6.5 times what the target allows"},
		{Upper: -3, NoLower: true}:             {"none", "the misses were 4 times what the target allows, or more"},
		{Lower: -9, Upper: 0.5, NoLower: true}: {"at most 50%", ""},
	} {
		assert.Equal(t, want, [2]string{budgetLeft(left), overspending(left)})
	}
}
