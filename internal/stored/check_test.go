package stored

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABaselineWithANumberThatIsNoCountIsRefused(t *testing.T) {
	check := func(target Target) error { return (&State{Targets: []Target{target}}).Check() }
	for name, engineWith := range map[string]func(float64) Engine{
		"first tokens": func(v float64) Engine { return Engine{TTFTOpen: v} },
		"old mark":     func(v float64) Engine { return Engine{TTFTMark: &v} },
		"held":         func(v float64) Engine { return Engine{Held: Held{Departed: v}} },
		"arrivals":     func(v float64) Engine { return Engine{Held: Held{Marks: []Mark{{Arrived: v}}}} },
		"gauge":        func(v float64) Engine { return Engine{Levels: map[string]float64{"running": v}} },
		"behind":       func(v float64) Engine { return Engine{Behind: map[string]float64{"e2e": v}} },
		"total":        func(v float64) Engine { return Engine{Series: []Series{{Total: v}}} },
		"bucket":       func(v float64) Engine { return Engine{Series: []Series{{Buckets: []HistogramBucket{{Count: v}}}}} },
	} {
		sound, unsound := engineWith(7), engineWith(math.NaN())
		assert.NoError(t, check(Target{Engines: []Engine{sound}, Server: &sound}), name)
		assert.Error(t, check(Target{Engines: []Engine{sound, unsound}}), name)
		assert.Error(t, check(Target{Server: &unsound}), name)
	}
	assert.NoError(t, check(Target{HTTP: &HTTPRule{Gap: -3}}), "the responses may lag behind the calls")
	assert.Error(t, check(Target{HTTP: &HTTPRule{Shown: -3}}))
}
