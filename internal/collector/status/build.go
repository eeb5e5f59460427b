package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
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
	r := &Report{At: now.UTC(), Collector: s.Collector, Received: s.Received()}
	for i, assessed := range assess.Snapshot(snapshot) {
		r.Policies = append(r.Policies, s.policy(i, &snapshot.Policies[i], &assessed))
	}
	slices.SortStableFunc(r.Policies, func(a, b Policy) int { return b.State.Severity() - a.State.Severity() })
	r.State, r.Reason = r.Policies[0].State, r.Policies[0].Reason
	if others := countFunc(r.Policies[1:], func(p Policy) bool { return p.State != OK }); others > 0 {
		r.Reason += fmt.Sprintf("; %s not OK either", assess.Counted(float64(others), "other policy is", "other policies are"))
	} else if r.State == OK && len(r.Policies) > 1 {
		r.Reason += "; the other policies are OK too"
	}
	r.State, r.Reason = assess.WithBlindness(r.State, r.Reason, snapshot.Blindness)
	r.Notice = assess.BlindnessNotice(snapshot.Blindness)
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

func (s *Source) policy(index int, counts *tally.PolicySnapshot, assessed *assess.Policy) Policy {
	window := counts.ShortestWindow()
	p := Policy{Name: counts.Policy.Name, Target: counts.Policy.Target, WindowSeconds: counts.Windows[window].Seconds(), Groups: []Group{}, index: index}
	watched := func(engines tally.GroupCounts) bool {
		return tally.Engines{Columns: tally.EngineColumns{Policy: counts.Policy}, Counts: engines.Totals}.Watched()
	}
	mayHideLeavers := func(engines tally.GroupCounts) bool {
		return !watched(engines) && counts.Figures(nil, &engines, window).Engines.Offered() > 0
	}
	p.Summary = summarise(&assessed.Assessment, slices.ContainsFunc(counts.Engines, watched) && !slices.ContainsFunc(counts.Engines, mayHideLeavers))
	for i := range assessed.Groups {
		group := &assessed.Groups[i]
		g := s.group(group)
		g.Summary = summarise(&group.Assessment, group.Engines != nil && watched(*group.Engines))
		g.Replicas = view.Replicas(counts.Replicas[cmp.Or(group.Engines, group.Requests).Group])
		p.Groups = append(p.Groups, g)
	}
	return p
}

func (s *Source) group(assessed *assess.Group) Group {
	g := Group{
		Name: assessed.Name, Attributes: assess.Attributes(assessed.Key, s.Config.Dimensions), Overflow: assessed.Key == selector.Overflow,
		since: time.Unix(0, cmp.Or(assessed.Requests, assessed.Engines).Start),
	}
	if assessed.Engines != nil {
		g.engines = &assessed.Engines.Group
	}
	if assessed.Requests != nil {
		g.requests = &assessed.Requests.Group
		for _, m := range assessed.Requests.Misses {
			g.LatestMisses = append(g.LatestMisses, Miss{time.Unix(0, m.Time).UTC(), m.TraceID.String(), m.SpanID.String(), m.Cause.String()})
		}
		slices.SortStableFunc(g.LatestMisses, func(a, b Miss) int { return b.Time.Compare(a.Time) })
	}
	return g
}
