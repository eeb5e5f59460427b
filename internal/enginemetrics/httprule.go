package enginemetrics

import (
	"math"
	"time"
)

const (
	// A scrape can catch requests between the engine's counter and the server's. The skew is
	// as many as end in skewTime, and at least minSkew.
	minSkew  = 2
	skewTime = 100 * time.Millisecond
)

// httpRule finds the requests whose clients left, queued or not. The server counts each as a 2xx, and the engines never finish it:
//
//	2xx responses - calls finished
//
// A call with several prompts is one response and several calls, which makes that only a floor.
type httpRule struct {
	// at is the last scrape that the rule took; 0 while the server has no HTTP counters.
	at      int64
	engines int
	gap     highWater
	// skewAtMark is how far the mark may be too high.
	skewAtMark, lastSkew float64
	// markBeforeFall is set while the last scrape's fall may yet turn out to be skew.
	markBeforeFall *float64
	// batched tells that the gap has fallen and stayed down, and doubted that it may have.
	batched, doubted bool
	// skipped tells that a step had to be left out.
	skipped bool
	// refusals is the 5xx responses, less the engines' own count of rejections.
	refusals highWater
	leavers  leavers
}

// httpStep is what one scrape says of a server's calls.
type httpStep struct {
	at              int64
	seconds         float64
	answered, calls float64
	idle, restarted bool
}

// rise returns how many more requests are known to be abandoned.
func (h *httpRule) rise(s httpStep) (count float64) {
	skew := float64(minSkew)
	if s.seconds > 0 {
		skew = max(skew, math.Ceil(s.calls*min(1, skewTime.Seconds()/s.seconds)))
	}
	if s.restarted {
		count = h.gap.release()
		h.gap.startAt(0)
		h.doubted, h.markBeforeFall = h.isDoubted(), nil
	}
	gap := h.gap.latest + s.answered - s.calls
	if before := h.markBeforeFall; before != nil {
		switch {
		case gap >= *before-max(skew, h.skewAtMark):
			h.doubted = h.doubted || gap > *before+skew
			h.gap.mark, h.markBeforeFall = *before, nil
		case s.at != h.gap.at:
			h.batched, h.markBeforeFall = true, nil
		}
	}
	risen := h.gap.risen
	count += h.gap.observe(gap, s.at)
	switch {
	case gap < h.gap.mark-max(skew, h.skewAtMark): // A deficit must not hide a later surge.
		if !h.batched && h.markBeforeFall == nil {
			h.markBeforeFall = new(h.gap.mark)
		}
		h.gap.mark = gap + skew
	case s.idle || h.gap.waiting() > skew:
		count += h.gap.release()
	}
	if h.gap.risen > risen {
		h.skewAtMark = max(skew, h.lastSkew)
	}
	h.lastSkew = skew
	return count
}

func (h *httpRule) isDoubted() bool { return h.batched || h.doubted || h.markBeforeFall != nil }

// rejected takes the 5xx responses less those that the engines counted, which a scrape may show first, and returns the rise.
func (h *httpRule) rejected(uncounted float64, at int64) float64 {
	h.refusals.observe(h.refusals.latest+uncounted, at)
	if h.refusals.latest < h.refusals.mark-minSkew { // Those were on other routes, or came before the counters did.
		h.refusals.startAt(h.refusals.latest)
	}
	return h.refusals.release()
}
