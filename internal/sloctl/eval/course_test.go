package eval

import (
	"maps"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func inZone(t *testing.T, name string) {
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	before := time.Local
	time.Local = zone
	t.Cleanup(func() { time.Local = before })
}

// everyQuarterHour has a scrape of one good request and one slow one each 15 minutes.
func everyQuarterHour(t *testing.T, start time.Time, days int) *Evaluation {
	p, err := policy.ParseFlags([]string{"server.ttft:500"})
	require.NoError(t, err)
	p.Target = 0.9
	end := start.AddDate(0, 0, days)
	e := &Evaluation{
		Policy: p, Population: EngineMetrics, Period: Period{start.UnixNano(), end.UnixNano()}, engineCourses: []*course{{}},
		Figures: tally.Figures{Requests: tally.NewRequests(p), Engines: new(tally.NewEngines(p))},
	}
	for at := start.Add(15 * time.Minute); !at.After(end); at = at.Add(15 * time.Minute) {
		slot := *e.Engines
		slot.Counts = e.engineCourses[0].row(at.UnixNano(), len(slot.Counts))
		for _, counts := range []tally.Engines{slot, *e.Engines} {
			counts.AddResults([tally.NumResults]float64{tally.Finished: 2}, true)
			counts.AddObservations(0, 1, 1, 0)
		}
	}
	return e
}

func TestDaysAreThoseOfTheLocalCalendar(t *testing.T) {
	// Santiago's clocks skip midnight, and Kathmandu's are 45 minutes off the hour.
	for zone, lengths := range map[string][]float64{"UTC": {24}, "Europe/Berlin": {23, 24, 25}, "America/Santiago": {23, 24, 25}, "Asia/Kathmandu": {24}} {
		inZone(t, zone)
		e := everyQuarterHour(t, time.Date(2025, 1, 1, 0, 0, 0, 0, time.Local), 365)
		days, seen := e.Days(e.Period), map[float64]bool{}
		require.Len(t, days, 365, zone)
		for _, day := range days {
			seen[day.Length().Hours()] = true
			require.InDelta(t, 8*day.Length().Hours(), day.RequestCount(), 1e-9, "%s, %s", zone, time.Unix(0, day.Start))
			require.False(t, day.Partial)
		}
		assert.ElementsMatch(t, lengths, slices.Collect(maps.Keys(seen)), zone)
	}
}

func TestACourseStaysSmall(t *testing.T) {
	inZone(t, "UTC")
	for days, most := range map[int]int{1: mostSlots, 30: mostSlots, 300: 300, 3000: MaxDays + 2} {
		e := everyQuarterHour(t, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), days)
		assert.LessOrEqual(t, len(e.engineCourses[0].rows), most)
		assert.Equal(t, days > MaxDays, e.Days(e.Period) == nil)
	}
}

func TestTheBurnDownFallsWithTheMisses(t *testing.T) {
	inZone(t, "UTC")
	e := everyQuarterHour(t, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), 30)
	points := e.BurnDown()
	require.Greater(t, len(points), 60)
	for _, p := range points {
		elapsed := float64(p.At-e.Period.Start) / float64(e.Period.Length())
		assert.InDelta(t, 1-5*elapsed, p.Left.Upper, 1e-9, "half miss, where a tenth may")
	}
}
