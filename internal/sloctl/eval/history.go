package eval

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// maxHistory bounds the requests, and the judgements of them, that are kept to explain a run.
	maxHistory = 2_000_000
	// leadIn is how long before a period a request may end and still count as load on those in it.
	leadIn = int64(10 * time.Minute)
)

// history is what is kept of each request to explain the misses.
type history struct {
	period *period
	// rows[0] is not used, so that 0 can stand for no row.
	rows       []row
	attributes attributes
	// senders has the names of the engines, by the hash of their resource.
	senders    map[uint64]string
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
	// These are 0 where unknown, or else 1 more than the position of the range.
	input, output uint8
	failed        bool
}

// judgement is how one policy judged a row.
type judgement struct {
	row     uint32
	outcome judge.Outcome
}

// judgements are those of one evaluation, in the order in which they were read.
type judgements struct {
	list []judgement
	// latencies has a list for each criterion, with the values that went into its distribution, or -1.
	latencies [][]float32
}

func newHistory(p *period) *history {
	return &history{period: p, rows: make([]row, 1), senders: map[uint64]string{}, attributes: attributes{columns: map[string]*column{}}}
}

func (h *history) newRow(r *source.Request) uint32 {
	if p := h.period; p != nil && (r.End < p.from-leadIn || r.Start > p.to) {
		return 0
	}
	if len(h.rows) > maxHistory {
		h.full = true
		return 0
	}
	h.rows = append(h.rows, row{})
	return uint32(len(h.rows) - 1)
}

// describe keeps a request's attributes while they are at hand. Its row stays blank until it is counted, which a repeat never is.
func (h *history) describe(r *source.Request, item, resource pcommon.Map) {
	if r.Row = h.newRow(r); r.Row != 0 {
		h.attributes.add(r.Row, resource, false)
		h.attributes.add(r.Row, item, true)
	}
}

func (h *history) addRequest(r *source.Request) {
	if r.Row == 0 {
		r.Row = h.newRow(r)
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
		h.rows[r.Row] = kept
	}
}

func (h *history) addJudgement(e *Evaluation, j *tally.Judged) {
	if h.full = h.full || h.judgements == maxHistory; h.judgements == maxHistory || j.Request.Row == 0 {
		return
	}
	h.judgements++
	kept := &e.judgements
	if kept.list = append(kept.list, judgement{j.Request.Row, j.Judgement.Outcome}); kept.latencies == nil {
		kept.latencies = make([][]float32, len(e.Policy.Criteria))
	}
	for i := range e.Policy.Criteria {
		ms, found := netLatency(&e.Policy.Criteria[i], j.Request)
		if !found {
			ms = -1
		}
		kept.latencies[i] = append(kept.latencies[i], float32(ms))
	}
}

// explain finds each evaluation's suspects, and how far its percentiles can be trusted.
func (e *evaluator) explain() {
	h := e.history
	if h.full {
		e.warn(fmt.Sprintf("what the misses share, and the intervals of reached, rest on the first %d requests read: pick a part with --from and --to", maxHistory))
	}
	h.measureLoad()
	for _, evaluation := range e.evaluations {
		kept := evaluation.judgements
		order := make([]uint32, len(kept.list))
		for i := range order {
			order[i] = uint32(i)
		}
		slices.SortFunc(order, func(a, b uint32) int {
			return cmp.Or(cmp.Compare(h.rows[kept.list[a].row].start, h.rows[kept.list[b].row].start), cmp.Compare(a, b))
		})
		evaluation.Findings = h.findings(evaluation, order)
		for i := range kept.latencies {
			evaluation.sampleSizes = append(evaluation.sampleSizes, h.sampleSize(evaluation, order, i))
		}
		evaluation.judgements = judgements{}
	}
}
