package incidents

import (
	"cmp"
	"math"
	"slices"
)

// Cause is what set a spell apart from the calm before it.
type Cause string

// The causes.
const (
	Outage         Cause = "outage"
	Stall          Cause = "stall"
	OneReplica     Cause = "one_replica"
	MoreTraffic    Cause = "more_traffic"
	LongerRequests Cause = "longer_requests"
	SlowerEngine   Cause = "slower_engine"
	Unknown        Cause = "unknown"
)

// Incident is one spell of misses. Its Text and Advice methods put it in words.
type Incident struct {
	Start, End int64
	// Missed is the requests that certainly missed, and those that engines which did not serve are estimated to have lost.
	Missed float64
	// Replicas are those at fault if the cause is theirs, and otherwise those that had misses. They are sorted.
	Replicas []string
	Cause    Cause
	Evidence Evidence
}

// Sources is what is known of one policy's group.
type Sources struct {
	// Spans may be empty, but not nil.
	Spans   *Record
	Scrapes []*Record
	// JudgeBySpans takes the outcomes of the requests that ended from the spans, and not from the histograms.
	JudgeBySpans bool
	// SharedEngines tells that other groups have the same engines, whose losses may all be theirs.
	SharedEngines bool
	// FinishedOnly tells that nothing counts the requests whose clients left.
	FinishedOnly bool
	// Overdue is the requests that are past a limit, and still held at the end.
	Overdue float64
}

// Findings is what was found of one policy's group.
type Findings struct {
	// Incidents are the costliest, in that order.
	Incidents []Incident
	// Undecided is the requests outside them that may have missed, if they are enough to spend the whole budget.
	Undecided float64
}

// Find tells the spells that spent the budget, and how much the telemetry may hide.
func Find(s Sources) Findings {
	t, ownShare := s.combine(), s.ownShare()
	var found []Incident
	outside := sumOf(t.cells)
	budget := t.allowed * outside.requests()
	spells := t.spells()
	for i := range spells {
		spells[i].first = t.onset(spells, i)
	}
	for i, own := range spells {
		cells := t.cells[own.first : own.last+1]
		calm := func(length int64) []*cell { return t.calmBefore(own.first, spells[:i], length) }
		unserved := math.Round(ownShare * unservedIn(cells, calm(nearCalm)))
		incident := Incident{Start: cells[0].start, End: cells[len(cells)-1].end, Missed: math.Round(sumOf(cells).misses()) + unserved}
		if incident.Missed >= 1 { // Else it is an outage in which nobody called.
			incident.explain(cells, calm)
			incident.Evidence.Unserved = unserved
			incident.Evidence.FinishedOnly = s.FinishedOnly
			found = append(found, incident)
			outside.add(sumOf(cells), -1)
		}
	}
	slices.SortStableFunc(found, func(a, b Incident) int { return cmp.Compare(b.Missed, a.Missed) })
	if doubts := math.Round(outside.doubts() + outside[killed]); doubts > max(1, budget) {
		return Findings{found, doubts}
	}
	return Findings{Incidents: found}
}

// combine takes each measure from the source that knows it best. Only scrapes see the requests that leave no span.
func (s Sources) combine() *timeline {
	t := &timeline{allowed: s.Spans.allowed, room: s.Spans.room, killsAreSure: s.JudgeBySpans && len(s.Spans.cells) > 0}
	for _, record := range s.Scrapes {
		t.room = min(t.room, record.room)
		for _, c := range record.cells {
			part := *c
			if s.JudgeBySpans {
				part.sums.dropEnded()
			}
			if s.SharedEngines {
				part.sums[vanished] += part.sums[lost]
				part.sums[lost], part.sums[refused] = 0, 0
			}
			t.spread(&part)
		}
	}
	scrapesShowWork := sumOf(t.cells)[arrived] > 0
	for _, c := range s.Spans.cells {
		part := *c
		if !s.JudgeBySpans {
			part.sums.dropEnded()
		}
		if scrapesShowWork {
			clear(part.sums[arrived:])
		}
		t.spread(&part)
	}
	if len(t.cells) > 0 && !s.SharedEngines {
		t.cells[len(t.cells)-1].sums[lost] += s.Overdue
	}
	return t
}
