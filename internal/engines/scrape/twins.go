package scrape

import "github.com/otelcol-slo/otelcol-slo/internal/source"

// distinctiveCount is enough requests that two engines do not have the same histogram by chance.
const distinctiveCount = 100

// fingerprint is something that only one engine has: its birth time, or its histogram. Its zero value is none.
type fingerprint struct {
	born   int64
	counts uint64
}

// isScrapedTwice reports whether the engine seems to be followed under other labels too, which counts its requests twice.
func (a *Assembler) isScrapedTwice(r *reporter) (found bool) {
	own := r.series[seriesID{role: source.TTFT}]
	if own == nil || own.last == nil || own.total == 0 {
		return false
	}
	a.dropFingerprints(r)
	r.fingerprints = [2]fingerprint{{born: own.born()}}
	for i := 0; own.total >= distinctiveCount && i < len(own.last); i++ {
		const prime = 1099511628211
		r.fingerprints[1].counts = (r.fingerprints[1].counts + uint64(own.last[i].Count)) * prime
	}
	for _, f := range r.fingerprints {
		if f == (fingerprint{}) {
			continue
		}
		// The ranks of one server are born together.
		if other := a.fingerprints[f]; other != nil && (f.born == 0 || other.target != r.target) && !bornApart(r, other) {
			found = true
		}
		a.fingerprints[f] = r
	}
	return found
}

// bornApart reports whether two engines have different _created times. Those that share a calm load evenly often have the same histogram.
func bornApart(a, b *reporter) bool {
	one, other := a.series[seriesID{role: source.TTFT}], b.series[seriesID{role: source.TTFT}]
	return one != nil && other != nil && one.created != 0 && other.created != 0 && one.created != other.created
}

func (a *Assembler) dropFingerprints(r *reporter) {
	for _, f := range r.fingerprints {
		if a.fingerprints[f] == r {
			delete(a.fingerprints, f)
		}
	}
}
