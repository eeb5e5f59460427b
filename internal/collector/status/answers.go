package status

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

const (
	// usualReuse is how long a report is reused, unless the component flushes more often.
	usualReuse = 2 * time.Second
	// A report that took long is reused for reusePerWork times as long, up to longestReuse, so that polling takes about a tenth of a core.
	reusePerWork, longestReuse = 10, 8 * time.Second
	// answersKept is how many different answers of one report are kept for other readers.
	answersKept = 8
)

// writeAnswer writes a report in one of its forms.
type writeAnswer func(io.Writer, *Report) error

// answers holds the last report, and what has been written from it. An answer is kept and lent in gzip, so a slow reader holds little.
type answers struct {
	source *Source

	// mu lets one answer be made at a time. It is not held while one is sent.
	mu     sync.Mutex
	report *Report
	madeAt time.Time
	// work is the time that the report and its answers have taken.
	work       time.Duration
	compressed map[string][]byte
	compressor *gzip.Writer
}

// get returns the answer that has the key, in gzip. It calls write if it has none that is fresh.
func (a *answers) get(key string, write writeAnswer) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if now.Sub(a.madeAt) >= reuse(a.source.Config.FlushInterval, a.work) {
		a.report = nil // Two at once would double the memory.
		a.report, a.madeAt, a.work, a.compressed = a.source.report(now), now, 0, map[string][]byte{}
	}
	if answer, found := a.compressed[key]; found {
		return answer, nil
	}
	answer, err := a.compress(write)
	a.work += time.Since(now)
	if err == nil && len(a.compressed) < answersKept {
		a.compressed[key] = answer
	}
	return answer, err
}

func reuse(flushInterval, work time.Duration) time.Duration {
	return max(min(usualReuse, flushInterval), min(reusePerWork*work, longestReuse))
}

func (a *answers) compress(write writeAnswer) ([]byte, error) {
	if a.compressor == nil {
		a.compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed) // Only a wrong level is an error.
	}
	var answer bytes.Buffer
	a.compressor.Reset(&answer)
	err := errors.Join(write(a.compressor, a.report), a.compressor.Close())
	return bytes.Clone(answer.Bytes()), err // The buffer has room to spare, which a reader would hold too.
}
