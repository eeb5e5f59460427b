package assess

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// Assessment is the state of a group or of a policy over the shortest window, and what it rests on.
type Assessment struct {
	Evidence Evidence
	State    State
	Reason   string
	// Goodput is nil where it is not known.
	Goodput *Goodput
	// Loads are those of the engines that show its health.
	Loads []*tally.Load
}

// Goodput is the rates of good requests and of their output tokens.
type Goodput struct{ Requests, Tokens tally.Bounds }

// Policy is the assessment of all a policy's groups together, and of each one, worst first.
type Policy struct {
	Assessment
	Groups []Group
}

// Group is the assessment of a pair.
type Group struct {
	Assessment
	Pair
	// Key names the group in metrics, and Name for people.
	Key  selector.Group
	Name string

	attainment tally.Bounds
}

// Snapshot assesses each policy of a snapshot, in its order.
func Snapshot(s *tally.Snapshot) []Policy {
	loads := map[selector.Group]*tally.Load{}
	for i := range s.Loads {
		loads[s.Loads[i].Group] = &s.Loads[i]
	}
	policies := make([]Policy, len(s.Policies))
	for i := range s.Policies {
		policies[i] = assessor{s, &s.Policies[i], loads}.policy()
	}
	return policies
}

type assessor struct {
	snapshot *tally.Snapshot
	counts   *tally.PolicySnapshot
	loads    map[selector.Group]*tally.Load
}

func (a assessor) policy() Policy {
	var p Policy
	all, window := Pairs(a.counts, a.snapshot.Dimensions), a.counts.ShortestWindow()
	whole := a.live(a.counts.Whole(window), all)
	counted := map[*tally.Load]bool{nil: true}
	for _, pair := range all {
		if load := a.loadOf(pair); !counted[load] {
			counted[load] = true
			p.Loads = append(p.Loads, load)
		}
		p.Groups = append(p.Groups, a.group(pair, whole.Scraped))
	}
	slices.SortStableFunc(p.Groups, worstFirst)
	p.decide(whole)
	p.Goodput = totalGoodput(p.Groups, whole.Evidence)
	// A bad group must not hide in the policy's total. An idle one ranks last, and so does not count against it.
	if len(p.Groups) > 0 && p.Groups[0].rank() > p.rank() && p.Groups[0].State != OK {
		worst := &p.Groups[0]
		p.State, p.Reason = worst.State, fmt.Sprintf("for %s, %s", worst.Name, worst.Reason)
	}
	return p
}

func (a assessor) group(pair Pair, policyScraped bool) Group {
	g := Group{Pair: pair, Key: pair.Key(a.snapshot.Dimensions)}
	g.Name = nameOf(g.Key, a.snapshot.Dimensions)
	if load := a.loadOf(pair); load != nil {
		g.Loads = []*tally.Load{load}
	}
	live := a.live(a.counts.Figures(pair.Requests, pair.Engines, a.counts.ShortestWindow()), []Pair{pair})
	if pair.Engines == nil { // Any of the policy's engines may be its own.
		live.Scraped = live.Scraped || policyScraped
	}
	if g.Key == selector.Overflow {
		live.Omissions = []string{"groups past cardinality_limit are merged here, so a failing one may be hidden"}
	}
	g.decide(live)
	g.attainment, _ = live.Attainment()
	if requests, tokens, found := live.Goodput(); found && !live.spansStopped() {
		g.Goodput = &Goodput{requests, tokens}
	}
	return g
}

// loadOf returns the load of a pair's engines. A client's policy has no groups of engines, so it goes by the requests' group.
func (a assessor) loadOf(pair Pair) *tally.Load {
	return a.loads[cmp.Or(pair.Engines, pair.Requests).Group]
}

func (s *Assessment) decide(live Live) {
	for _, load := range s.Loads {
		for health, engines := range load.Engines {
			live.Health[health] += engines
		}
	}
	s.Evidence = live.Evidence
	s.State, s.Reason = live.State()
}

// live adds the present state of some pairs to the figures of their window.
func (a assessor) live(f tally.Figures, of []Pair) Live {
	l := Live{Evidence: Evidence{Figures: f, IgnoreStopped: a.snapshot.IgnoreStopped}, At: a.snapshot.At}
	l.Window = a.counts.Windows[a.counts.ShortestWindow()]
	if a.counts.Unselected != nil {
		l.addUnselected(a.counts.Unselected)
	}
	var everMissing float64
	for _, pair := range of {
		if load := a.loadOf(pair); load != nil && load.Engines[tally.Serving] > 0 {
			l.Scraped = true
		}
		if spans := pair.Requests; spans != nil {
			l.LastSpan = latest(l.LastSpan, time.Unix(0, spans.LastSeen))
			everMissing -= tally.Requests{Columns: f.Requests.Columns, Counts: spans.Totals}.Total()
		}
		if engines := pair.Engines; engines != nil {
			last := cmp.Or(a.counts.Conditions[engines.Group].LastScrape, time.Unix(0, engines.LastSeen))
			l.LastScrape = latest(l.LastScrape, last)
			l.Scraped = l.Scraped || l.At.Sub(last) < maxSilence
			everMissing += tally.Engines{Columns: f.Engines.Columns, Counts: engines.Totals}.Ended()
		}
	}
	// A window's first scrape counts requests from before it. Spans that are truly missing are missing from the totals too.
	if f.Engines != nil {
		l.SpansOutside = max(0, f.Engines.Ended()-f.Requests.Total()-max(0, everMissing))
	}
	return l
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// spansStopped reports whether requests finish and no span comes, so that goodput is not known to be 0.
func (e Evidence) spansStopped() bool {
	return e.Requests.Total() == 0 && e.Engines != nil && e.Engines.With(tally.Finished) > 0
}

// totalGoodput is nil if that of a busy group is not known. The spans of engines with no pair may be in another group.
func totalGoodput(groups []Group, whole Evidence) (total *Goodput) {
	for i := range groups {
		g := &groups[i]
		if g.Evidence.spansStopped() && (g.Requests != nil || whole.SpanShortfall() != "") {
			return nil
		}
		if g.Goodput != nil && total == nil {
			total = g.Goodput
		} else if g.Goodput != nil {
			total = &Goodput{total.Requests.Plus(g.Goodput.Requests), total.Tokens.Plus(g.Goodput.Tokens)}
		}
	}
	return total
}

// rank is the severity among groups, where one that is idle comes last.
func (s *Assessment) rank() int {
	if s.State == NoData {
		return -1
	}
	return s.State.Severity()
}

func worstFirst(a, b Group) int {
	return cmp.Or(b.rank()-a.rank(), cmp.Compare(a.attainment.Upper, b.attainment.Upper), cmp.Compare(a.attainment.Lower, b.attainment.Lower))
}
