package eval

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServersPeriod(t *testing.T) {
	now := time.Date(2026, 12, 10, 12, 0, 0, 0, time.FixedZone("", 2*3600))
	const layout = "01-02 15:04"
	for _, c := range []struct{ from, to, want string }{
		{"", "", "12-09 12:00 to 12-10 12:00"},
		{"-30d", "", "11-10 12:00 to 12-10 12:00"},
		{"-2w", "-90m", "11-26 12:00 to 12-10 10:30"},
		{"-1.5h", "now", "12-10 10:30 to 12-10 12:00"},
		{"2026-11-01", "2026-12-01", "11-01 00:00 to 12-01 00:00"},
		{"2026-12-01", "2027-01-01", "12-01 00:00 to 12-10 12:00"},
		{"2026-12-01", "+2d", "12-01 00:00 to 12-03 00:00"},
		{"", "2026-12-01", "11-30 00:00 to 12-01 00:00"},
		{"23:00", "01:00", "12-09 23:00 to 12-10 01:00"},
		{"2026-12-01", "2026-12-01", "the period is empty"},
		{"2027-01-01", "", "the period is empty"},
		{"+1h", "", "no start to count from"},
		{"", "+1h", "no start to count from"},
	} {
		var from, to Time
		for flag, text := range map[*Time]string{&from: c.from, &to: c.to} {
			if text != "" {
				require.NoError(t, flag.set(text, now))
			}
		}
		if start, end, err := serverPeriod(from, to, now); err != nil {
			assert.ErrorContains(t, err, c.want)
		} else {
			assert.Equal(t, c.want, start.In(now.Location()).Format(layout)+" to "+end.In(now.Location()).Format(layout))
		}
	}
	for _, bad := range []string{"30d", "-30", "-d", "--1h", "2026-11", "2026-02-30", "01/11/2026", ""} {
		assert.Error(t, new(Time).Set(bad), bad)
	}
}

func TestAMonthThatLacksItsLastDayIsPointedOut(t *testing.T) {
	assert.Contains(t, LastDayHint(Time{text: "2026-11-01"}, Time{text: "2026-11-30"}), "write --to 2026-12-01")
	assert.Empty(t, LastDayHint(Time{text: "2026-11-01"}, Time{text: "2026-12-01"}))
	assert.Empty(t, LastDayHint(Time{text: "2026-11-23"}, Time{text: "2026-11-30"}))
}
