package eval

import (
	"fmt"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// maxRepeatCapacity lets a set remember 16 million requests, in 256 MB.
const maxRepeatCapacity = 8_000_000

// repeats follows the requests that come more than once. In files, any number of others may lie between.
type repeats struct {
	// bySpanID is the intake's set, and byContent has the requests with no span id. Both are nil if de-duplication is off.
	bySpanID, byContent *dedupe.Set
	// dropped counts the certain repeats, and lookalikes tells of likely ones, which were counted.
	dropped    int
	lookalikes bool
}

func (r *repeats) init(bySpanID *dedupe.Set, settings config.Dedupe) {
	if bySpanID != nil {
		r.bySpanID, r.byContent = bySpanID, dedupe.New(settings.Horizon, settings.MaxSpans)
		r.bySpanID.GrowUpTo(maxRepeatCapacity)
		r.byContent.GrowUpTo(maxRepeatCapacity)
	}
}

func (r *repeats) check(j *tally.Judged) {
	request := j.Request
	if r.byContent == nil || r.lookalikes || request.ID == "" || dedupe.OfSpan(request.TraceID, request.SpanID) != dedupe.None {
		return
	}
	var repeated [1]bool
	content := fmt.Sprint(j.Policy, request.Client, request.Start, request.End, request.Values)
	r.byContent.Check([]dedupe.Fingerprint{dedupe.None.With(request.ID).With(content)}, repeated[:], offlineNow)
	r.lookalikes = repeated[0]
}

// doubt says why some requests may have counted twice, or is "".
func (r *repeats) doubt() string {
	switch {
	case r.lookalikes:
		return "requests with no span id come twice with the same request id and values, and count twice: give each file once"
	case r.bySpanID != nil && (r.bySpanID.Forgot() || r.byContent.Forgot()):
		return "there are too many requests to remember, so a repeat may count twice: split the run, or raise dedupe.max_spans in --config"
	default:
		return ""
	}
}
