package enginemetrics

import (
	"math"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// twinCount is enough requests that two engines do not have the same histogram by chance.
const twinCount = 100

// fingerprint is something that only one engine has: its birth time, or its histogram. Its zero value is none.
type fingerprint struct {
	born   float64
	counts uint64
}

// lookForTwin warns if the engine seems to be followed under other labels too, which counts its requests twice.
func (t *Tracker) lookForTwin(e *engine, at int64) {
	id := seriesID{role: source.TTFT}
	own := e.series[id]
	if own == nil || own.last == nil || own.at != at || own.total == 0 {
		return
	}
	var prints [2]fingerprint
	if prints[0].born = e.created[aliasID{id, own.rank}]; prints[0].born == 0 && !own.startIsSenders {
		prints[0].born = float64(own.start)
	}
	for i := 0; own.total >= twinCount && i < len(own.last); i++ {
		const prime = 1099511628211
		prints[1].counts = (prints[1].counts + uint64(own.last[i].count)) * prime
	}
	t.dropFingerprints(e)
	e.fingerprints = prints
	for _, f := range prints {
		if f == (fingerprint{}) {
			continue
		}
		// The ranks of one server are born together.
		if other := t.fingerprints[f]; other != nil && (f.born == 0 || other.target != e.target) &&
			math.Abs(other.series[id].total-own.total) <= smallFall*own.total {
			t.warnTwice("Two sets of labels have the same birth time or the same counts, so one engine seems to be scraped twice, and its requests count twice; scrape it once")
		}
		t.fingerprints[f] = e
	}
}

func (t *Tracker) dropFingerprints(e *engine) {
	for _, f := range e.fingerprints {
		if t.fingerprints[f] == e {
			delete(t.fingerprints, f)
		}
	}
}
