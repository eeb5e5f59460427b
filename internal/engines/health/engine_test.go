package health

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
)

func TestStateThatLacksTheLastAnswerTakesTheLastScrapeForIt(t *testing.T) {
	for answeredAt, want := range map[int64]int64{0: 9, 4: 4} {
		var e Engine
		e.Restore(&stored.Health{At: 9, AnsweredAt: answeredAt})
		assert.Equal(t, want, e.AnsweredAt)
	}
}
