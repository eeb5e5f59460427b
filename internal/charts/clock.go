package charts

import "time"

const day = 24 * time.Hour

var clockSteps = []time.Duration{
	time.Millisecond, 10 * time.Millisecond, 50 * time.Millisecond, 200 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// NewOverTime returns an empty chart whose x is the seconds since start, marked at round clock times of start's zone.
func NewOverTime(title, note string, start time.Time, length time.Duration, yTop float64, yLabel func(float64) string) *Chart {
	const mostTicks = 6
	length = max(length, time.Millisecond)
	c := New(title, note, 1, yTop, yLabel, yLabel)
	c.XMax, c.XTicks = length.Seconds(), nil
	step, layout := (length/mostTicks/day+1)*day, "Jan 2 15:04"
	for _, round := range clockSteps {
		if length <= round*mostTicks {
			step = round
			break
		}
	}
	switch {
	case step < time.Second:
		layout = "15:04:05.000"
	case step < time.Minute:
		layout = time.TimeOnly
	case step < 6*time.Hour:
		layout = "15:04"
	case step >= day:
		layout = "Jan 2"
	}
	midnight := time.Date(start.Year(), start.Month(), start.Day(), 0, 0, 0, 0, start.Location())
	next := func(at time.Time) time.Time { return at.Add(step) }
	if step >= day { // Not every day has 24 hours.
		next = func(at time.Time) time.Time { return at.AddDate(0, 0, int(step/day)) }
	}
	for at := midnight.Add(start.Sub(midnight).Truncate(step)); !at.After(start.Add(length)); at = next(at) {
		if !at.Before(start) {
			c.XTicks = append(c.XTicks, newTick(c.x(at.Sub(start).Seconds()), at.Format(layout)))
		}
	}
	return c
}
