package scrape

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAClockMayBeAMinuteAhead(t *testing.T) {
	now := int64(time.Hour)
	for ahead, isKept := range map[time.Duration]bool{time.Minute: true, time.Minute + 1: false} {
		stamp := now + int64(ahead)
		assert.Equal(t, isKept, new(clock).adjust(stamp, now) == stamp, ahead)
	}
}
