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
		r.Policies = append(r.Policies, newPolicy(i, &snapshot.Policies[i], &assessed))
	}
	slices.SortStableFunc(r.Policies, func(a, b Policy) int { return b.State.Severity() - a.State.Severity() })
	r.State, r.Reason = r.Policies[0].State, r.Policies[0].Reason
	if others := countNotOK(r.Policies[1:]); others > 0 {
		r.Reason += fmt.Sprintf("; %s not OK either", assess.Counted(float64(others), "other policy is", "other policies are"))
	} else if r.State == OK && len(r.Policies) > 1 {
		r.Reason += "; the other policies are OK too"
	}
	r.State, r.Reason = assess.WithBlindness(r.State, r.Reason, snapshot.Blindness)
	r.Headline, r.Notice = headline(r), assess.BlindnessNotice(snapshot.Blindness)
	if slices.ContainsFunc(r.Policies, func(p Policy) bool { return p.State == NoData }) {
		r.Advice = advice(r.Received, s.Config)
	}
	return r
}

func countNotOK(policies []Policy) (count int) {
	for i := range policies {
		if policies[i].State != OK {
			count++
		}
	}
	return count
}

func newPolicy(index int, counts *tally.PolicySnapshot, assessed *assess.Policy) Policy {
	window := counts.ShortestWindow()
	p := Policy{
		Name: counts.Policy.Name, Target: counts.Policy.Target, WindowSeconds: counts.Windows[window].Seconds(), GroupCount: len(assessed.Groups),
		index: index, counts: counts, assessed: assessed,
	}
	mayHideLeavers := func(engines tally.GroupCounts) bool {
		return !p.showsLeavers(engines) && counts.Figures(nil, &engines, window).Engines.Offered() > 0
	}
	p.Summary = summarise(&assessed.Assessment, slices.ContainsFunc(counts.Engines, p.showsLeavers) && !slices.ContainsFunc(counts.Engines, mayHideLeavers))
	if goodputIsPartial(assessed) {
		p.GoodputRequests, p.GoodputTokens = nil, nil
	}
	if slices.ContainsFunc(assessed.Groups, func(g assess.Group) bool { return lacksTokens(g.Evidence) }) {
		p.GoodputTokens = nil
	}
	return p
}

// goodputIsPartial tells that some groups finish requests and have no goodput, and that their spans are in no other group either.
func goodputIsPartial(p *assess.Policy) bool {
	var finishedWithout float64
	for i := range p.Groups {
		if g := &p.Groups[i]; g.Goodput == nil && g.Evidence.Engines != nil {
			finishedWithout += g.Evidence.Engines.With(tally.Finished)
		}
	}
	if finishedWithout == 0 {
		return false
	}
	whole := p.Evidence
	missingSpans := whole.Engines.With(tally.Finished) - whole.Requests.Total() - whole.SpansOutside
	return missingSpans > assess.CoverageSlack*finishedWithout
}

// showsLeavers tells that a client who left these engines would be counted.
func (p *Policy) showsLeavers(engines tally.GroupCounts) bool {
	return tally.Engines{Columns: tally.EngineColumns{Policy: p.counts.Policy}, Counts: engines.Totals}.Watched()
}

// replicas returns a group's engines, worst first.
func (p *Policy) replicas(g *assess.Group) []tally.Replica {
	return p.counts.Replicas[cmp.Or(g.Engines, g.Requests).Group]
}

func (s *Source) group(p *Policy, assessed *assess.Group) Group {
	g := Group{
		Name: assessed.Name, Attributes: assess.Attributes(assessed.Key, s.Config.Dimensions), Overflow: assessed.Key == selector.Overflow,
		Summary:  summarise(&assessed.Assessment, assessed.Engines != nil && p.showsLeavers(*assessed.Engines)),
		Replicas: view.Replicas(p.replicas(assessed)),
	}
	if assessed.Requests != nil {
		for _, m := range assessed.Requests.Misses {
			g.LatestMisses = append(g.LatestMisses, Miss{time.Unix(0, m.Time).UTC(), m.TraceID.String(), m.SpanID.String(), m.Cause.String()})
		}
		slices.SortStableFunc(g.LatestMisses, func(a, b Miss) int { return b.Time.Compare(a.Time) })
	}
	return g
}
