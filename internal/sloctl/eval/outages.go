package eval

import (
	"cmp"
	"slices"
	"time"
)

// Outage is a stretch of time in which no engine served.
type Outage Period

// Seconds returns its length.
func (o Outage) Seconds() float64 { return Period(o).Length().Seconds() }

// outageSlack joins the pieces of one outage. The last lies somewhere in the few seconds before its time.
const outageSlack = int64(5 * time.Second)

// joinOutages takes pieces in any order, which may overlap.
func joinOutages(pieces []Outage) (whole []Outage) {
	for _, piece := range slices.SortedFunc(slices.Values(pieces), func(a, b Outage) int { return cmp.Compare(a.Start, b.Start) }) {
		whole = appendOutage(whole, piece)
	}
	return whole
}

// appendOutage lengthens the last one by a piece that goes on from it.
func appendOutage(outages []Outage, piece Outage) []Outage {
	last := len(outages) - 1
	if last < 0 || piece.Start < outages[last].Start || piece.Start > outages[last].End+outageSlack {
		return append(outages, piece)
	}
	outages[last].End = max(outages[last].End, piece.End)
	return outages
}

func (p Period) hasOutage(outages []Outage) bool {
	return slices.ContainsFunc(outages, func(o Outage) bool { return p.overlaps(Period(o)) })
}
