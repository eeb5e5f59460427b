package numbers

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRoundingNeverCrossesATarget(t *testing.T) {
	for share, want := range map[float64]string{0.9: "90.0%", 0.89996: "89.996%", 0.8999999: "89.99999%", 0.90004: "90.0%", 0.5: "50.0%"} {
		assert.Equal(t, want, PercentWhere(share, func(v float64) bool { return v >= 0.9 }))
	}
	assert.Equal(t, "99.9999%", Target(0.999999))
}

func TestABudgetNeverRoundsToNoneOrAll(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", 1: "100%", 0.426: "43%", 0.003: "0.3%", 0.0067: "0.7%", -1e-6: "-0.1%", 0.99999: "99.9%", -12.345: "-1,235%"} {
		assert.Equal(t, want, Budget(share))
	}
}
