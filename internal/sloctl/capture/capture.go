// Package capture reads recorded telemetry from files, as a stream. It tells
// formats by their content.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var (
	errUnknownFormat = errors.New("not a format that sloctl reads")
	errZeroBytes     = fmt.Errorf("%w: it has zero bytes, so if it is text, save it as UTF-8, or as UTF-16 with a byte order mark", errUnknownFormat)
)

// Error is input that cannot be read.
type Error struct {
	File string
	// Line is 0 where the format has no lines.
	Line int
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Reader hands what it reads to its functions, each kind in order, and on the caller's goroutine.
// It passes over content whose function is nil.
type Reader struct {
	// Sources tells which metrics and log lines are an engine's; nil for the built-in ones.
	Sources *source.Catalog
	Stdin   io.Reader
	// StdinName is what messages call Stdin, if it is not standard input.
	StdinName string
	Traces    func(ptrace.Traces)
	Metrics   func(pmetric.Metrics)
	Logs      func(plog.Logs)
	Scrape    func(*Scrape)
	// Bench is told where each run of a benchmark is, and returns what takes its requests.
	Bench func(place string, run source.BenchRun) (add func(*source.Request))
	// An error from Artifact is reported at the record's line.
	Artifact func(ArtifactEvent) error
	// PassedOver is told of benchmark results and artifacts' requests whose function is nil.
	PassedOver func(what string)
	// Warn is told of input that was left out.
	Warn func(message string)
	// LeftOut is also told, in the same words, if that input may have held requests or counts.
	LeftOut func(what string)
	// Progress is told how many of a file's bytes have been read. The size is 0 if unknown.
	Progress func(file string, done, size int64)

	// SkipUnreadBuckets saves most of the parsing of a scrape: a histogram that no source reads comes without its buckets.
	SkipUnreadBuckets bool

	firstObjectOnly bool
	// scrapes has those that were read but not yet delivered.
	scrapes decodeQueue
	// homes are by a folder's path as given, and homeAt by their own.
	homes, homeAt map[string]*home
	models        modelFinder
	answers       savedAnswers
}

// Read reads files, folders and standard input. In a folder, a file of an
// unknown format is skipped with a warning; one that is named is an error.
// So it is with a benchmark's summary, unless there is nothing else to read.
func (r *Reader) Read(paths ...string) error { return r.ReadContext(context.Background(), paths...) }

// ReadContext is Read that stops when the context ends. It cannot interrupt a read that waits for input.
func (r *Reader) ReadContext(ctx context.Context, paths ...string) error {
	if r.Sources == nil {
		r.Sources = source.NewCatalog(source.Options{})
	}
	r.homes = map[string]*home{}
	r.homeAt = map[string]*home{}
	r.models = newModelFinder(r.Sources)
	inputs, err := r.listInputs(ctx, paths)
	if err != nil {
		return err
	}
	r.scrapes = decodeQueue{}
	r.answers = savedAnswers{}
	err = r.readInputs(ctx, inputs)
	if err := cmp.Or(r.scrapes.drain(), err); err != nil {
		return err
	}
	return r.answers.deliver()
}

func (r *Reader) readInputs(ctx context.Context, inputs []input) error {
	var skipped []string
	var summary error
	readAny := false
	for _, in := range inputs {
		f := &file{Reader: r, name: in.path, inFolder: in.inFolder}
		switch err := f.read(ctx); {
		case err == nil && f.summary != nil && !f.hasContent:
			summary = f.errorAt(0, f.summary)
		case err == nil:
			readAny = true
		case !in.inFolder || !errors.Is(err, errUnknownFormat):
			return err
		case f.looksLikeTelemetry():
			r.leaveOut("%s: skipped, as it looks like telemetry but is %v", in.path, cmp.Or(errors.Unwrap(err), err))
		default:
			skipped = append(skipped, in.path)
		}
	}
	if len(skipped) > 0 {
		r.warn("skipped, as %v: %s", errUnknownFormat, strings.Join(skipped, ", "))
	}
	if !readAny {
		return summary
	}
	return nil
}

func (f *file) read(ctx context.Context) error {
	if f.name == Stdin {
		f.name = cmp.Or(f.StdinName, "standard input")
		return f.readStream(ctx, f.Stdin, 0)
	}
	opened, err := os.Open(f.name)
	if err != nil {
		return pathError(f.name, err)
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return pathError(f.name, err)
	}
	f.isRegular = info.Mode().IsRegular()
	return f.readStream(ctx, opened, info.Size())
}

// leaveOut warns of input that may have held requests or counts.
func (r *Reader) leaveOut(format string, args ...any) {
	r.warn(format, args...)
	deliver(r.LeftOut, fmt.Sprintf(format, args...))
}

func (r *Reader) warn(format string, args ...any) {
	if r.Warn != nil {
		r.Warn(fmt.Sprintf(format, args...))
	}
}

func deliver[T any](to func(T), content T) {
	if to != nil {
		to(content)
	}
}
