package promapi

import (
	"cmp"
	"errors"
	"time"
)

// samplesPerQuery keeps an answer near 10 MB, which is a hundredth of what Prometheus allows.
const samplesPerQuery = 400_000

// Pager cuts a long time into queries that the server takes, and remembers when one was too large. The zero value is ready.
type Pager struct{ samples float64 }

// Each reads, in order, a time that has about so many samples a second.
func (p *Pager) Each(from, to time.Time, perSecond float64, shortest time.Duration, read func(after, upTo time.Time) error) error {
	for after := from; after.Before(to); {
		fitting := time.Duration(cmp.Or(p.samples, samplesPerQuery)/perSecond) * time.Second
		length := min(max(shortest, fitting), to.Sub(after))
		switch err := read(after, after.Add(length)); {
		case errors.Is(err, ErrTooLarge) && length > shortest:
			p.samples = length.Seconds() * perSecond / 2
		case err != nil:
			return err
		default:
			after = after.Add(length)
		}
	}
	return nil
}
