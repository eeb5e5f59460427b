// Package capture reads recorded telemetry from files, as a stream. It tells
// formats by their content.
package capture

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// MaxDocumentBytes bounds one line, JSON document, protobuf message or scrape, once decompressed.
const MaxDocumentBytes = 256 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

var (
	errUnknownFormat = errors.New("not a format that sloctl reads")
	errTooLarge      = fmt.Errorf("one line or document may be at most %d MiB: split it", MaxDocumentBytes>>20)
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

// Reader hands what it reads to its functions. It passes over content whose function is nil.
type Reader struct {
	Stdin   io.Reader
	Traces  func(ptrace.Traces)
	Metrics func(pmetric.Metrics)
	Logs    func(plog.Logs)
	Scrape  func(*Scrape)
	// Warn is told of input that was left out.
	Warn func(message string)
	// Progress is told how many of a file's bytes have been read. The size is 0 if unknown.
	Progress func(file string, done, size int64)

	seen map[string]bool
}

// Read reads files, folders and standard input. In a folder, a file of an
// unknown format is skipped with a warning; one that is named is an error.
func (r *Reader) Read(paths ...string) error {
	r.seen = map[string]bool{}
	for _, path := range paths {
		if err := r.readPath(path); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) readPath(path string) error {
	if path == Stdin {
		return r.readStream(&file{Reader: r, name: "standard input"}, r.Stdin, 0)
	}
	info, err := os.Stat(path)
	if err != nil {
		return pathError(path, err)
	}
	if !info.IsDir() {
		return r.readFile(path)
	}
	var skipped []string
	// The separator makes WalkDir enter a folder that is given as a symbolic link.
	root := filepath.Clean(path) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return pathError(name, err)
		case entry.IsDir() && name != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case entry.IsDir():
			return nil
		}
		err = errUnknownFormat
		if target, statErr := os.Stat(name); statErr == nil && target.Mode().IsRegular() {
			err = r.readFile(name)
		}
		if errors.Is(err, errUnknownFormat) {
			skipped = append(skipped, strings.TrimPrefix(name, root))
			return nil
		}
		return err
	})
	if len(skipped) > 0 {
		r.warn("%s: skipped, as %v: %s", path, errUnknownFormat, strings.Join(skipped, ", "))
	}
	return err
}

func (r *Reader) readFile(name string) error {
	// A file that is named twice, or named beside its folder, is read once.
	if absolute, err := filepath.Abs(name); err == nil {
		if r.seen[absolute] {
			return nil
		}
		r.seen[absolute] = true
	}
	opened, err := os.Open(name)
	if err != nil {
		return pathError(name, err)
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return pathError(name, err)
	}
	return r.readStream(&file{Reader: r, name: name}, opened, info.Size())
}

func pathError(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return &Error{File: name, Err: err}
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
