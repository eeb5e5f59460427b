package capture

import (
	"fmt"
	"os"

	"github.com/klauspost/compress/s2"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// spoolMemory holds some thousands of scrapes, so that only a long run needs a temporary file.
const spoolMemory = 8 << 20

// Spool keeps metrics out of memory until they can be put in order. Fetching them
// costs far less than parsing them again, and works for a pipe too. Its zero value is empty.
type Spool struct {
	// The file has the first written bytes, and recent has the rest.
	file    *os.File
	written int64
	recent  []byte
	err     error
}

// Spooled is a batch of metrics in a Spool.
type Spooled struct {
	spool          *Spool
	offset, length int64
}

// Put keeps a copy of the metrics. If that fails, Load says why.
func (s *Spool) Put(metrics pmetric.Metrics) Spooled {
	if s.err == nil && len(s.recent) >= spoolMemory {
		s.err = s.flush()
	}
	var encoded []byte
	if s.err == nil {
		encoded, s.err = new(pmetric.ProtoMarshaler).MarshalMetrics(metrics)
	}
	if s.err != nil {
		return Spooled{spool: s}
	}
	packed := s2.Encode(nil, encoded)
	offset := s.written + int64(len(s.recent))
	s.recent = append(s.recent, packed...)
	return Spooled{s, offset, int64(len(packed))}
}

func (s *Spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sloctl-metrics-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // Where an open file can be removed, not even a kill leaves it behind.
	}
	_, err = s.file.Write(s.recent)
	s.written += int64(len(s.recent))
	s.recent = s.recent[:0]
	return err
}

// Close frees the temporary file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	*s = Spool{err: os.ErrClosed}
}

// Load returns a new copy of the metrics.
func (b Spooled) Load() (pmetric.Metrics, error) {
	packed, err := b.read()
	if err != nil {
		return pmetric.Metrics{}, fmt.Errorf("this many metrics need a temporary file, so set TMPDIR to a folder with room: %w", err)
	}
	encoded, err := s2.Decode(nil, packed)
	if err != nil {
		return pmetric.Metrics{}, err
	}
	return protoMetrics.UnmarshalMetrics(encoded)
}

func (b Spooled) read() ([]byte, error) {
	if b.spool.err != nil {
		return nil, b.spool.err
	}
	if start := b.offset - b.spool.written; start >= 0 {
		return b.spool.recent[start : start+b.length], nil
	}
	packed := make([]byte, b.length)
	_, err := b.spool.file.ReadAt(packed, b.offset)
	return packed, err
}
