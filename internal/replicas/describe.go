package replicas

import (
	"cmp"
	"maps"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// member is an engine of the group that is being described.
type member struct {
	tally.Replica
	row
}

// Describe returns each group's replicas under a policy, worst first. The conditions give the present state of those that are scraped.
func (t *Table) Describe(policy int, conditions map[selector.Group]tally.Condition, ignoreStopped bool) map[selector.Group][]tally.Replica {
	s := t.copyRows(policy)
	spansByName := map[string][]selector.Group{}
	for group, rows := range s.bySpans.groups {
		for name := range rows {
			spansByName[name] = append(spansByName[name], group)
		}
	}
	described := map[selector.Group][]tally.Replica{}
	for group := range s.scraped.groups {
		described[group] = s.describe(s.scrapedMembers(group, conditions[group].Replicas, spansByName), ignoreStopped)
	}
	for group, rows := range s.bySpans.groups {
		if s.scraped.groups[group] != nil {
			continue
		}
		var members []*member
		for name, r := range rows {
			members = append(members, &member{tally.Replica{Name: name}, *r})
		}
		described[group] = s.describe(members, ignoreStopped)
	}
	return described
}

// scrapedMembers returns the engines of a scraped group. Peers must be judged alike, so their finished requests
// come from spans only if every engine that had any sends spans under its own name, and else from histograms.
func (s *policyRows) scrapedMembers(group selector.Group, present []tally.Replica, spansByName map[string][]selector.Group) []*member {
	byName := map[string]*member{}
	for name, r := range s.scraped.groups[group] {
		byName[name] = &member{tally.Replica{Name: name}, *r}
	}
	for _, now := range present {
		if byName[now.Name] == nil {
			byName[now.Name] = &member{}
		}
		byName[now.Name].Replica = now
	}
	members := slices.Collect(maps.Values(byName))
	spans := make([]row, len(members))
	for i, m := range members {
		for _, sent := range spansByName[m.Name] {
			if !sent.Contradicts(group) {
				for _, c := range s.bySpans.groups[sent][m.Name].cells {
					spans[i].cellFrom(c.start).add(&c)
				}
			}
		}
		if len(spans[i].cells) == 0 && requestsIn(sum(m.cells).ended) > 0 {
			return members
		}
	}
	for i, m := range members {
		for _, c := range m.cells {
			spans[i].cellFrom(c.start).add(&cell{lost: c.lost, outage: c.outage})
		}
		m.cells = spans[i].cells
	}
	return members
}

func sum(cells []cell) (all cell) {
	for i := range cells {
		all.add(&cells[i])
	}
	return all
}

func requestsIn(outcomes tally.Outcomes) (count float64) {
	for _, requests := range outcomes {
		count += requests
	}
	return count
}

func (s *policyRows) describe(members []*member, ignoreStopped bool) []tally.Replica {
	markSlow(members, s.width)
	replicas := make([]tally.Replica, len(members))
	for i, m := range members {
		all := sum(m.cells)
		m.Requests = requestsIn(all.ended) + requestsIn(all.lost) + m.Overdue
		m.OutageSeconds = all.outage
		if ignoreStopped {
			all.lost[tally.OfferedStopped] = 0
		}
		if share, found := assess.ShareOfOutcomes(all.ended, all.lost, m.Overdue); found && !m.Prefill {
			m.Attainment = &share
		}
		replicas[i] = m.Replica
	}
	slices.SortFunc(replicas, WorstFirst)
	return replicas
}

// WorstFirst orders replicas by trouble, and then by attainment.
func WorstFirst(a, b tally.Replica) int {
	unknown := &tally.Bounds{Lower: 2, Upper: 2} // It sorts after every share.
	first, second := cmp.Or(a.Attainment, unknown), cmp.Or(b.Attainment, unknown)
	return cmp.Or(
		cmp.Compare(b.Trouble, a.Trouble), cmp.Compare(first.Upper, second.Upper), cmp.Compare(first.Lower, second.Lower),
		cmp.Compare(b.OutageSeconds, a.OutageSeconds), cmp.Compare(a.Name, b.Name),
	)
}
