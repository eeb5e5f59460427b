package explain

import (
	"cmp"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

const (
	// MaxRequests bounds the requests, and the judgements of them, that are kept to explain a run.
	MaxRequests = 2_000_000
	// leadIn is how long before a period a request may end and still count as load on those in it.
	leadIn = int64(10 * time.Minute)
)

// Run keeps a little of each request. Add them all, call MeasureLoad, and then ask for each group's Findings.
type Run struct {
	from, to int64
	// rows[0] is not used, so that 0 can stand for no row.
	rows       []row
	attributes attributes
	judgements int
	full       bool
}

type row struct {
	start, end int64
	// engine is 0 where the request is not known to have loaded one.
	engine uint32
	weight float32
	// These are how many other requests the engine had when this one arrived, and on average until it ended.
	loadAtArrival, loadDuringLife uint16
	// The lengths are 0 where unknown, or else 1 more than their position in selector.LengthRanges.
	input, output uint8
	failed        bool
}

// NewRun takes the period that is judged.
func NewRun(from, to int64) *Run {
	return &Run{from: from, to: to, rows: make([]row, 1), attributes: attributes{columns: map[string]*column{}}}
}

// Full tells that some requests were past MaxRequests, and are left out.
func (run *Run) Full() bool { return run.full }

func (run *Run) newRow(r *source.Request) uint32 {
	if r.End < run.from-leadIn || r.Start > run.to {
		return 0
	}
	if len(run.rows) > MaxRequests {
		run.full = true
		return 0
	}
	run.rows = append(run.rows, row{})
	return uint32(len(run.rows) - 1)
}

// Describe keeps a request's attributes while they are at hand. Its row stays blank until it is counted, which a repeat never is.
func (run *Run) Describe(r *source.Request, item, resource pcommon.Map) {
	if r.Row = run.newRow(r); r.Row != 0 {
		run.attributes.add(r.Row, resource, false)
		run.attributes.add(r.Row, item, true)
	}
}

// AddRequest also takes those from just outside the period, since they loaded the engines.
func (run *Run) AddRequest(r *source.Request) {
	if r.Row == 0 {
		r.Row = run.newRow(r)
	}
	kept := row{start: cmp.Or(r.Start, r.End), end: r.End, weight: float32(r.Weight), failed: r.Success == judge.Failed}
	if !r.Client && r.Start > 0 && r.End > r.Start {
		kept.engine = uint32(r.Resource>>32^r.Resource) | 1
	}
	if r.InputTokens > 0 {
		kept.input = uint8(selector.LengthRange(r.InputTokens) + 1)
	}
	if r.HasOutputTokens && !kept.failed { // A failure cuts the answer short.
		kept.output = uint8(selector.LengthRange(r.OutputTokens) + 1)
	}
	if r.Row != 0 {
		run.rows[r.Row] = kept
	}
}
