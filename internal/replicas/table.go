// Package replicas keeps each engine's recent outcomes, and tells which engines are in trouble.
package replicas

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/senders"
	"github.com/otelcol-slo/otelcol-slo/internal/offered"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// maxRows bounds the engines of all policies together, for spans and for scrapes each.
	maxRows = 50_000
	// A live window has cellsPerWindow, and a whole run at most maxCells. None is shorter than a usual scrape interval.
	cellsPerWindow = 20
	maxCells       = 128
	shortestCell   = int64(15 * time.Second)
)

// cell is one engine's requests in one stretch of time.
type cell struct {
	start int64
	// ended left a span, or were judged by histograms. lost did neither.
	ended, lost tally.Outcomes
	outage      float64
}

func (c *cell) add(other *cell) {
	for o := range c.ended {
		c.ended[o] += other.ended[o]
		c.lost[o] += other.lost[o]
	}
	c.outage += other.outage
}

// row is one engine's cells, in order.
type row struct {
	cells []cell
	// firstRequest is when it began to serve, as far as is known.
	firstRequest int64
	histograms   offered.Histograms
}

// rowSet is rows by group and name.
type rowSet struct {
	groups map[selector.Group]map[string]*row
	// size is shared with the other policies' sets of the same kind.
	size *int
}

// rowOf returns nil if there is no room for another.
func (o rowSet) rowOf(group selector.Group, name string) *row {
	r := o.groups[group][name]
	if r == nil && *o.size < maxRows {
		if o.groups[group] == nil {
			o.groups[group] = map[string]*row{}
		}
		r = &row{}
		o.groups[group][name] = r
		*o.size++
	}
	return r
}

func (o rowSet) remove(group selector.Group, name string) {
	*o.size--
	delete(o.groups[group], name)
	if len(o.groups[group]) == 0 {
		delete(o.groups, group)
	}
}

// policyRows is the rows of one policy.
type policyRows struct {
	// window is 0 for a whole run, whose cells widen as it grows.
	window, width    int64
	bySpans, scraped rowSet
}

// Table holds the outcomes of each engine under each policy. It is safe for concurrent use.
type Table struct {
	// Keeps, if set, reports whether a time is to be counted.
	Keeps func(at int64) bool

	mu       sync.Mutex
	policies []policyRows
}

// NewTable takes each policy's window, or 0 for all time.
func NewTable(windows []time.Duration) *Table {
	t := &Table{}
	var spanRows, scrapedRows int
	for _, window := range windows {
		t.policies = append(t.policies, policyRows{
			window: int64(window), width: max(shortestCell, int64(window)/cellsPerWindow),
			bySpans: rowSet{map[selector.Group]map[string]*row{}, &spanRows},
			scraped: rowSet{map[selector.Group]map[string]*row{}, &scrapedRows},
		})
	}
	return t
}

func (s *policyRows) cellAt(r *row, at int64) *cell {
	if last := len(r.cells) - 1; last >= 0 && r.cells[last].start <= at && at < r.cells[last].start+s.width {
		return &r.cells[last]
	}
	if len(r.cells) >= maxCells && s.window == 0 {
		s.widen()
	} else if len(r.cells) >= maxCells { // Times from far apart must not pile up between two sweeps.
		r.cells = slices.Delete(r.cells, 0, 1)
	}
	return r.cellFrom(at - at%s.width)
}

// cellFrom finds or makes the cell with a start.
func (r *row) cellFrom(start int64) *cell {
	i, found := slices.BinarySearchFunc(r.cells, start, func(c cell, start int64) int { return cmp.Compare(c.start, start) })
	if !found {
		r.cells = slices.Insert(r.cells, i, cell{start: start})
	}
	return &r.cells[i]
}

func (s *policyRows) eachRow(visit func(o rowSet, group selector.Group, name string, r *row)) {
	for _, o := range []rowSet{s.bySpans, s.scraped} {
		for group, rows := range o.groups {
			for name, r := range rows {
				visit(o, group, name, r)
			}
		}
	}
}

func (s *policyRows) widen() {
	s.width *= 2
	s.eachRow(func(_ rowSet, _ selector.Group, _ string, r *row) {
		wide := r.cells[:0]
		for _, c := range r.cells {
			c.start -= c.start % s.width
			if len(wide) > 0 && wide[len(wide)-1].start == c.start {
				wide[len(wide)-1].add(&c)
			} else {
				wide = append(wide, c)
			}
		}
		r.cells = wide
	})
}

func (r *row) noteRequest(at int64) {
	if r.firstRequest == 0 || at < r.firstRequest {
		r.firstRequest = at
	}
}

// AddSpans records the judgements of requests that one resource reported. A resource that names no engine is left out.
func (t *Table) AddSpans(resource pcommon.Map, judged []tally.Judged, now time.Time) {
	name := senders.NamesOf(resource).Best()
	if name == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var r *row
	var last *tally.Judged
	for i := range judged {
		j := &judged[i]
		s := &t.policies[j.Policy]
		at := j.Request.End
		if s.window != 0 && (at <= 0 || at > now.UnixNano()) {
			at = now.UnixNano()
		}
		if j.Request.Client || at <= 0 || (t.Keeps != nil && !t.Keeps(at)) {
			continue
		}
		if r == nil || j.Policy != last.Policy || string(j.Group) != string(last.Group) {
			// A look-up by bytes allocates nothing, unlike the call that may store the key.
			if r = s.bySpans.groups[selector.Group(j.Group)][name]; r == nil {
				r = s.bySpans.rowOf(selector.Group(j.Group), name)
			}
		}
		last = j
		if r != nil {
			r.noteRequest(at)
			s.cellAt(r, at).ended[offered.OutcomeOf(j.Judgement.Outcome)] += j.Request.Weight
		}
	}
}

// AddScrape records what one engine's scrape has added for one policy.
func (t *Table) AddScrape(id tally.GroupID, step engines.Step) {
	if t.Keeps != nil && !t.Keeps(step.At) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.policies[id.Policy]
	r := s.scraped.rowOf(id.Group, step.Name)
	if r == nil {
		return
	}
	if step.Counts.Offered() > 0 {
		r.noteRequest(step.At)
	}
	s.cellAt(r, step.At).add(&cell{
		ended:  r.histograms.Take(step.Counts, step.Held)[0],
		lost:   offered.OfLosses(step.Counts, 0, tally.Joint),
		outage: step.Counts.OutageSeconds(),
	})
}

// Sweep drops what has left the windows.
func (t *Table) Sweep(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range t.policies {
		s := &t.policies[i]
		s.eachRow(func(o rowSet, group selector.Group, name string, r *row) {
			r.cells = slices.DeleteFunc(r.cells, func(c cell) bool { return c.start+s.width < now.UnixNano()-s.window })
			if len(r.cells) == 0 {
				o.remove(group, name)
			}
		})
	}
}

// copyRows copies a policy's rows, so that spans need not wait while they are compared.
func (t *Table) copyRows(policy int) *policyRows {
	t.mu.Lock()
	defer t.mu.Unlock()
	copied := t.policies[policy]
	copied.bySpans, copied.scraped = copied.bySpans.clone(), copied.scraped.clone()
	return &copied
}

// clone returns a set that is only for reading.
func (o rowSet) clone() rowSet {
	groups := make(map[selector.Group]map[string]*row, len(o.groups))
	for group, rows := range o.groups {
		copies := make(map[string]*row, len(rows))
		for name, r := range rows {
			copies[name] = &row{cells: slices.Clone(r.cells), firstRequest: r.firstRequest}
		}
		groups[group] = copies
	}
	return rowSet{groups: groups}
}
