package promrules

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryTargetHasThresholdsThatCanBeReachedInOrder(t *testing.T) {
	for _, target := range []float64{0.01, 0.5, 0.9, 0.93, 0.95, 0.99, 0.9999} {
		fast, sustained, slow := burns[0].threshold(target), burns[1].threshold(target), burns[2].threshold(target)
		assert.True(t, 1 > fast && fast > sustained && sustained > slow, target)
		assert.InDelta(t, 1-target, slow, 1e-12)
		if target >= 0.95 {
			assert.InDelta(t, 14.4, fast/(1-target), 1e-9)
			assert.InDelta(t, 6, sustained/(1-target), 1e-9)
		}
	}
}
