package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"regexp"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// sniffBytes is how much of a file decides its format.
const sniffBytes = 64 << 10

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
	jsonStart = regexp.MustCompile(`^\s*(\{([^\x00]|$)|\[\s*[{\]])`)
)

// file is the reading of one file.
type file struct {
	*Reader
	name string
	// inFolder tells that the file was found, and not named.
	inFolder bool
	// isRegular tells a file from a stream.
	isRegular bool
	// objects counts the JSON objects read.
	objects int
	// resultLine is where the last benchmark result started.
	resultLine int
	// summary is the last benchmark summary that was skipped, and hasContent tells that the file had more than summaries.
	summary    error
	hasContent bool
	// addRequest takes the requests of a benchmark that has an object for each.
	addRequest    func(*source.Request)
	sawOtherPhase bool
	// recognised tells that some of the file was of a known format.
	recognised bool
	// head is the start of the file's text, once decompressed and decoded.
	head []byte
	// queue has the OTLP objects that were read but not yet delivered.
	queue decodeQueue
}

func (f *file) errorAt(line int, err error) error { return &Error{File: f.name, Line: line, Err: err} }

func (f *file) readStream(ctx context.Context, raw io.Reader, size int64) error {
	raw = cancellable{raw, ctx.Err}
	if f.Progress != nil {
		raw = &meter{Reader: raw, report: func(done int64) { f.Progress(f.name, done, size) }}
	}
	err := f.readCompressed(buffered(raw))
	if _, placed := errors.AsType[*Error](err); err != nil && !placed {
		return f.errorAt(0, err)
	}
	return err
}

func buffered(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, sniffBytes) }

func peek(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(sniffBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

func (f *file) readCompressed(r *bufio.Reader) error {
	head, err := peek(r)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, gzipMagic):
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		return f.readPlain(buffered(&cutTolerant{unzipped, f}))
	case bytes.HasPrefix(head, zstdMagic):
		unzipped, err := newZstd(r)
		if err != nil {
			return err
		}
		defer unzipped.Close()
		return f.readPlain(buffered(&cutTolerant{unzipped, f}))
	default:
		return f.readPlain(r)
	}
}

func newZstd(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxDocumentBytes))
}

func (f *file) readPlain(r *bufio.Reader) error {
	head, err := peek(r)
	if err != nil {
		return err
	}
	if f.firstObjectOnly && (isFramed(head) || isProtobuf(head)) {
		return nil
	}
	if isFramed(head) {
		return f.readFrames(r)
	}
	if isProtobuf(head) {
		return f.readProtobuf(r)
	}
	return f.readText(buffered(transform.NewReader(r, unicode.BOMOverride(transform.Nop))))
}

func (f *file) readText(r *bufio.Reader) error {
	head, err := peek(r)
	f.head = bytes.Clone(head)
	switch {
	case err != nil:
		return err
	case len(head) < sniffBytes && len(bytes.TrimSpace(head)) == 0:
		f.leaveOut("%s: the file is empty", f.name)
		return nil
	case jsonStart.Match(head):
		return f.readJSON(r)
	case f.firstObjectOnly:
		return nil
	case isPrometheus(head):
		return f.readPrometheus(r)
	default:
		return f.readOtherText(r)
	}
}

// cutTolerant ends a compressed stream where its writer stopped, with a warning.
type cutTolerant struct {
	unzipped io.Reader
	file     *file
}

func (c *cutTolerant) Read(p []byte) (int, error) {
	n, err := c.unzipped.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		c.file.leaveOutInTurn("%s: the compressed data is cut off; what came before was read", c.file.name)
		c.unzipped, err = bytes.NewReader(nil), io.EOF
	}
	return n, err
}

// cancellable fails from the first read after it was cancelled.
type cancellable struct {
	in        io.Reader
	cancelled func() error
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.cancelled(); err != nil {
		return 0, err
	}
	return c.in.Read(p)
}

// meter reports how many bytes have passed.
type meter struct {
	io.Reader
	done   int64
	report func(done int64)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	m.report(m.done)
	return n, err
}
