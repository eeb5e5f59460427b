package ledger

import (
	"math"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const (
	// minChoices is how many choices a call is assumed to have at most, until one with more is seen. The gauges count choices, not calls.
	minChoices = 2
	// maxMarks bounds an engine's history of arrivals.
	maxMarks = 64
)

// Held follows the requests that one engine holds. Its gauges move only when it runs a step, so they may go on
// showing requests that have left. They prove only what they show, less all that may have left since they last moved.
type Held struct {
	stored.Held
	// Certain is true if it holds a request, or if a working engine would have cleared its gauges. Possible is true if it may hold one.
	Certain, Possible bool
}

// Update applies a scrape, and returns the requests that arrived since the one before.
// ended is a parameter, since an engine's requests may end under other labels than its gauges have.
func (h *Held) Update(e *Entry, ended float64, madeTokens bool) (arrived float64) {
	if e.Restarted() {
		h.Held = stored.Held{Choices: h.Choices}
	}
	shown, before := e.Held(), h.Shown
	if e.From == 0 && e.Misaligned { // What it holds at a first scrape did not arrive in this step.
		before = shown
		h.Started = max(0, min(shown, e.Total(source.TTFT)-e.Total(source.E2E)))
	}
	h.noteChoices(e)
	h.noteMovement(e, madeTokens)
	atLeast := h.provenByGauges(e, madeTokens)

	h.Started = max(0, min(h.Started, max(h.Shown, shown))+e.Gained(source.TTFT)-ended)
	h.Departed += ended + e.Left.AtMost*h.mostChoices()
	if h.MovedAt == e.At {
		h.mark(e.At, h.Departed+atLeast)
	}
	h.Shown = shown
	h.Running = e.Level(source.Running)
	h.At = e.At
	return ended + e.Ended[tally.Rejected] + e.Left.Count + e.Left.Refused + shown - before
}

func (h *Held) noteChoices(e *Entry) {
	for _, b := range e.Observed(source.Calls) {
		if b.Count > 0 && !math.IsInf(b.Upper, 1) {
			h.Choices = max(h.Choices, b.Upper)
		}
	}
}

// likelyChoices and mostChoices are how many requests in the gauges one call that left stood for.
func (h *Held) likelyChoices() float64 { return max(1, h.Choices) }
func (h *Held) mostChoices() float64   { return max(minChoices, h.Choices) }

// noteMovement records when the gauges last moved, and how many clients have left since.
func (h *Held) noteMovement(e *Entry, madeTokens bool) {
	switch {
	case madeTokens:
		h.MovedAt, h.LeftAtStop = e.At, e.Left.AtMost
		h.Parked = e.Level(source.Deferred)
		h.Holders = max(0, e.Left.Unfinished-e.Left.Waited*h.likelyChoices())
	case e.Held() != h.Shown:
		h.MovedAt, h.LeftAtStop = e.At, e.Left.AtMost
	case h.MovedAt == e.From: // The last abort may follow the last token by a scrape.
		h.LeftAtStop += e.Left.AtMost
		h.Holders = max(0, h.Holders-e.Left.Waited*h.likelyChoices())
	}
	h.LeftSinceMoved += e.Left.AtMost
	if h.MovedAt == e.At {
		h.LeftSinceMoved = 0
	}
	// A request that was deferred while the engine worked waits for its client or its grammar, and not for the engine.
	h.Parked = min(h.Parked, e.Level(source.Deferred))
}

// provenByGauges returns how many requests the gauges prove to be held, and sets Certain, Possible and Doubtful.
func (h *Held) provenByGauges(e *Entry, madeTokens bool) (atLeast float64) {
	running := e.Level(source.Running)
	active := e.Held() - h.Parked
	if e.Source.LoadAtFinish {
		active -= running
	}
	// The releases that give the reasons for waiting also refresh their gauges after an abort.
	refreshed := e.Levels[source.Deferred].Given
	atLeast = max(0, active-h.LeftAtStop*h.mostChoices())
	h.Certain = atLeast > 0 || (active > 0 && refreshed)
	h.Possible = !e.Source.LoadAtFinish && (active > h.LeftAtStop || (active > 0 && h.Holders > 0))

	runningLingers := e.Source.LoadAtFinish || time.Duration(e.At-h.MovedAt) < e.Source.RunningLingers
	switch {
	case runningLingers && madeTokens: // It may have been the last request that ended.
		h.Doubtful = min(1, running)
	case runningLingers:
		h.Doubtful = running
	case refreshed || madeTokens:
		h.Doubtful = 0
	default:
		h.Doubtful = h.LeftAtStop * h.likelyChoices()
	}
	if runningLingers {
		return min(atLeast, e.Held()-running)
	}
	return atLeast
}

// Load returns the requests that it likely held at the last scrape: those that its gauges showed, less any that have left since they moved.
func (h *Held) Load() float64 {
	return max(0, h.Shown-h.Parked-h.Doubtful-h.LeftSinceMoved)
}

// mark records how many requests had certainly arrived by a time. No earlier mark can be higher.
func (h *Held) mark(at int64, arrived float64) {
	for i := range h.Marks {
		h.Marks[i].Arrived = min(h.Marks[i].Arrived, arrived)
	}
	// A mark from which all have departed says nothing any more.
	h.Marks = slices.DeleteFunc(h.Marks, func(m stored.Mark) bool { return m.Arrived <= h.Departed })
	h.Marks = append(h.Marks, stored.Mark{At: at, Arrived: arrived})
	if len(h.Marks) > maxMarks { // Thin the older half.
		for i := maxMarks / 2; i > 0; i -= 2 {
			h.Marks = slices.Delete(h.Marks, i, i+1)
		}
	}
}

// Overdue returns the requests that are still held and past each limit. They are those that had arrived one
// limit ago, less all that have departed. For a limit on waiting, those that have begun to run are taken off too.
func (h *Held) Overdue(kind *source.Source, limits *Limits) (by [policy.NumKeys]float64) {
	begun := h.Running
	if kind.CountsAbandoned { // Its first tokens are counted as they come, which shows the preempted requests too.
		begun = max(begun, h.Started)
	}
	for _, key := range []policy.Key{policy.ServerTTFT, policy.ServerQueue, policy.ServerE2E} {
		var arrived float64
		for _, m := range h.Marks {
			if time.Duration(h.At-m.At).Seconds() > limits[key] {
				arrived = m.Arrived
			}
		}
		// Where a client may leave unseen, a running request may be a newer one in its place.
		if key != policy.ServerE2E || !kind.CountsAbandoned {
			arrived -= begun
		}
		by[key] = max(0, arrived-h.Departed)
	}
	return by
}
