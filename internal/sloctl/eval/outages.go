package eval

import (
	"cmp"
	"slices"
	"time"
)

// Outage is a stretch of time in which no engine served, in Unix nanoseconds.
type Outage struct{ Start, End int64 }

// Seconds returns its length.
func (o Outage) Seconds() float64 { return time.Duration(o.End - o.Start).Seconds() }

// outageSlack joins the pieces of one outage. The last lies somewhere in the few seconds before its time.
const outageSlack = int64(5 * time.Second)

// joinOutages takes pieces in any order, which may overlap.
func joinOutages(pieces []Outage) (whole []Outage) {
	for _, piece := range slices.SortedFunc(slices.Values(pieces), func(a, b Outage) int { return cmp.Compare(a.Start, b.Start) }) {
		if len(whole) == 0 || piece.Start > whole[len(whole)-1].End+outageSlack {
			whole = append(whole, piece)
			continue
		}
		last := &whole[len(whole)-1]
		last.End = max(last.End, piece.End)
	}
	return whole
}
