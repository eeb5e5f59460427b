package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Source is the component that a report is about. Its functions are safe to call at any time.
type Source struct {
	Config    *config.Config
	Policies  []config.CompiledPolicy
	Collector Collector
	Snapshot  func(now time.Time) *tally.Snapshot
	Received  func() Received
	// Requests and Engines give the timeline of a group.
	Requests, Engines func(id tally.GroupID, window int, now time.Time) tally.Timeline
}

func (s *Source) report(now time.Time) *Report {
	snapshot := s.Snapshot(now)
	loads := map[selector.Group]*tally.Load{}
	for i := range snapshot.Loads {
		loads[snapshot.Loads[i].Group] = &snapshot.Loads[i]
	}
	r := &Report{At: now.UTC(), Collector: s.Collector, Received: s.Received()}
	for i := range snapshot.Policies {
		r.Policies = append(r.Policies, s.policy(i, &snapshot.Policies[i], loads))
	}
	slices.SortStableFunc(r.Policies, func(a, b Policy) int { return b.State.severity() - a.State.severity() })
	r.State, r.Reason = r.Policies[0].State, r.Policies[0].Reason
	if others := countFunc(r.Policies[1:], func(p Policy) bool { return p.State != OK }); others > 0 {
		r.Reason += fmt.Sprintf("; %s not OK either", counted(float64(others), "other policy is", "other policies are"))
	} else if r.State == OK && len(r.Policies) > 1 {
		r.Reason += "; the other policies are OK too"
	}
	if slices.ContainsFunc(r.Policies, func(p Policy) bool { return p.State == NoData }) {
		r.Advice = advice(r.Received, s.Config)
	}
	return r
}

func countFunc[T any](list []T, holds func(T) bool) (count int) {
	for _, item := range list {
		if holds(item) {
			count++
		}
	}
	return count
}

func (s *Source) policy(index int, counts *tally.PolicySnapshot, loads map[selector.Group]*tally.Load) Policy {
	windows := s.Policies[index].Windows
	length := slices.Min(windows)
	window := slices.Index(windows, length)
	p := Policy{Name: counts.Policy.Name, Target: counts.Policy.Target, WindowSeconds: length.Seconds(), Groups: []Group{}, index: index}
	watched := func(engines tally.GroupCounts) bool {
		return tally.Engines{Columns: tally.EngineColumns{Policy: counts.Policy}, Counts: engines.Totals}.Watched()
	}
	mayHideLeavers := func(engines tally.GroupCounts) bool {
		return !watched(engines) && counts.Figures(nil, &engines, window).Engines.Offered() > 0
	}
	whole := counts.Whole(window)
	p.Summary = summarise(whole, slices.ContainsFunc(counts.Engines, watched) && !slices.ContainsFunc(counts.Engines, mayHideLeavers))
	counted := map[selector.Group]bool{}
	for _, pair := range pairs(counts, s.Config.Dimensions) {
		figures := counts.Figures(pair.requests, pair.engines, window)
		g := s.group(pair)
		g.Summary = summarise(figures, pair.engines != nil && watched(*pair.engines))
		// A client's policy has no groups of engines, but the engines of its model still tell of its health.
		key := *cmp.Or(g.engines, g.requests)
		if load := loads[key]; load != nil {
			g.Engines = g.Engines.plus(load)
			if !counted[key] {
				p.Engines, counted[key] = p.Engines.plus(load), true
			}
		}
		p.GoodputRequests, p.GoodputTokens = p.GoodputRequests.plus(g.GoodputRequests), p.GoodputTokens.plus(g.GoodputTokens)
		g.assess(figures, length, g.Overflow)
		p.Groups = append(p.Groups, g)
	}
	slices.SortStableFunc(p.Groups, worstFirst)
	p.assess(whole, length, false)
	// An idle group says nothing against its policy. Any other is not to hide in the sum.
	if len(p.Groups) > 0 && p.Groups[0].rank() > p.rank() {
		worst := &p.Groups[0]
		p.State, p.Reason = worst.State, fmt.Sprintf("for %s, %s", worst.Name, worst.Reason)
	}
	return p
}

// rank is the severity among groups, where one that is idle comes last.
func (s *Summary) rank() int {
	if s.State == NoData {
		return -1
	}
	return s.State.severity()
}

func worstFirst(a, b Group) int {
	if order := b.rank() - a.rank(); order != 0 || a.Attainment == nil || b.Attainment == nil {
		return order
	}
	first, second := a.Attainment.tally(), b.Attainment.tally()
	return cmp.Or(cmp.Compare(first.Upper, second.Upper), cmp.Compare(first.Lower, second.Lower))
}

// pair is a group of requests and the engines that served them. Either may be nil.
type pair struct{ requests, engines *tally.GroupCounts }

// pairs joins two groups only where they surely cover the same requests: each is the only one and no value differs,
// or they are alike and the engines know every dimension.
func pairs(p *tally.PolicySnapshot, dimensions []string) (list []pair) {
	if len(p.Requests) == 1 && len(p.Engines) == 1 && !differ(p.Requests[0].Group, p.Engines[0].Group, dimensions) {
		return []pair{{&p.Requests[0], &p.Engines[0]}}
	}
	at := map[selector.Group]int{}
	for i := range p.Requests {
		at[p.Requests[i].Group] = i
		list = append(list, pair{requests: &p.Requests[i]})
	}
	for i := range p.Engines {
		engines := &p.Engines[i]
		if j, found := at[engines.Group]; found && len(attributesOf(engines.Group, dimensions)) == len(dimensions) {
			list[j].engines = engines
		} else {
			list = append(list, pair{engines: engines})
		}
	}
	return list
}

// differ tells whether a dimension that both groups have has another value in each.
func differ(a, b selector.Group, dimensions []string) bool {
	others := attributesOf(b, dimensions)
	for name, value := range attributesOf(a, dimensions) {
		if other, found := others[name]; found && other != value {
			return true
		}
	}
	return false
}

func attributesOf(group selector.Group, dimensions []string) map[string]string {
	attributes := map[string]string{}
	for name, value := range group.Values(dimensions) {
		attributes[selector.Exported(name)] = value
	}
	return attributes
}

func (s *Source) group(p pair) Group {
	named := cmp.Or(p.requests, p.engines)
	var g Group
	if p.requests != nil {
		g.requests = &p.requests.Group
		for _, m := range p.requests.Misses {
			g.LatestMisses = append(g.LatestMisses, Miss{time.Unix(0, m.Time).UTC(), m.TraceID.String(), m.SpanID.String(), m.Cause.String()})
		}
		slices.SortStableFunc(g.LatestMisses, func(a, b Miss) int { return b.Time.Compare(a.Time) })
	}
	g.since, g.Attributes = time.Unix(0, named.Start), attributesOf(named.Group, s.Config.Dimensions)
	if p.engines != nil {
		g.engines = &p.engines.Group
		if len(g.Attributes) == 0 && named.Group != selector.Overflow {
			named, g.Attributes = p.engines, attributesOf(p.engines.Group, s.Config.Dimensions)
		}
	}
	var values []string
	for _, value := range named.Group.Values(s.Config.Dimensions) {
		values = append(values, value)
	}
	switch g.Overflow = named.Group == selector.Overflow; {
	case g.Overflow:
		g.Name = "all further groups"
	case len(s.Config.Dimensions) == 0:
		g.Name = "all requests"
	default:
		g.Name = cmp.Or(strings.Join(values, ", "), "requests with no "+strings.Join(s.Config.Dimensions, " or "))
	}
	return g
}
