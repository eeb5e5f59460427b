package eval

import (
	"cmp"
	"fmt"
	"math/bits"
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
	judgements int
	full       bool
}

type row struct {
	start, end int64
	engine     uint64
	weight     float32
	// These are 0 where unknown, or else 1 more than the position of the range.
	input, output, inFlight uint8
	failed                  bool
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
	return &history{period: p, rows: make([]row, 1), attributes: attributes{columns: map[string]*column{}}}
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
		kept.engine = r.Resource | 1 // 0 is for no engine.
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

// countInFlight gives each row the range of how many requests its engine had when it arrived: 0, 1, 2-3, 4-7 and so on.
func (h *history) countInFlight() {
	byEngine := map[uint64][]uint32{}
	for i, r := range h.rows {
		if r.engine != 0 {
			byEngine[r.engine] = append(byEngine[r.engine], uint32(i))
		}
	}
	for _, arrivals := range byEngine {
		departures := slices.Clone(arrivals)
		slices.SortFunc(arrivals, func(a, b uint32) int { return cmp.Compare(h.rows[a].start, h.rows[b].start) })
		slices.SortFunc(departures, func(a, b uint32) int { return cmp.Compare(h.rows[a].end, h.rows[b].end) })
		load, arrived := 0.0, arrivals
		for _, i := range arrivals {
			r := &h.rows[i]
			// Requests that arrive together get one count, as the order among them may be that of their ends.
			for ; h.rows[arrived[0]].start < r.start; arrived = arrived[1:] {
				load += float64(h.rows[arrived[0]].weight)
			}
			for ; h.rows[departures[0]].end <= r.start; departures = departures[1:] {
				load -= float64(h.rows[departures[0]].weight)
			}
			r.inFlight = uint8(bits.Len32(uint32(min(max(0, load+0.5), 1<<30))) + 1)
		}
	}
}

// explain finds each evaluation's suspects, and how far its percentiles can be trusted.
func (e *evaluator) explain() {
	h := e.history
	if h.full {
		e.warn(fmt.Sprintf("what the misses share, and the intervals of reached, rest on the first %d requests read: pick a part with --from and --to", maxHistory))
	}
	h.countInFlight()
	for _, evaluation := range e.evaluations {
		kept := evaluation.judgements
		order := make([]uint32, len(kept.list))
		for i := range order {
			order[i] = uint32(i)
		}
		slices.SortFunc(order, func(a, b uint32) int {
			return cmp.Or(cmp.Compare(h.rows[kept.list[a].row].start, h.rows[kept.list[b].row].start), cmp.Compare(a, b))
		})
		evaluation.Suspects = h.suspects(kept.list, order)
		for i := range kept.latencies {
			_, ms, _ := evaluation.Reached(i)
			evaluation.independent = append(evaluation.independent, h.independentRequests(kept, order, i, ms))
		}
		evaluation.judgements = judgements{}
	}
}
