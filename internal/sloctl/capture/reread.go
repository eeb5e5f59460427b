package capture

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// Rereader lets standard input be read several times, by keeping a copy in a file.
type Rereader struct {
	stdin io.Reader
	// copied is nil if no path is standard input.
	copied *os.File
	begun  bool
}

// Reread refuses paths that can be read only once, such as pipes. Its errors follow the words "reads the input twice,".
func Reread(stdin io.Reader, paths []string) (r *Rereader, err error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path != Stdin && err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("which %s does not allow: give a file, or - for standard input", path)
		}
	}
	r = &Rereader{stdin: stdin}
	if slices.Contains(paths, Stdin) {
		if r.copied, err = os.CreateTemp("", "sloctl-stdin-"); err != nil {
			return nil, fmt.Errorf("which needs a copy of standard input: %w", err)
		}
	}
	return r, nil
}

// FromStart returns standard input. The first reader must have been read to its end before the next is used.
func (r *Rereader) FromStart() io.Reader {
	switch {
	case r.copied == nil:
		return r.stdin
	case r.begun:
		return io.NewSectionReader(r.copied, 0, math.MaxInt64)
	default:
		r.begun = true
		return io.TeeReader(r.stdin, r.copied)
	}
}

// Close removes the copy.
func (r *Rereader) Close() {
	if r.copied != nil {
		_ = r.copied.Close()
		_ = os.Remove(r.copied.Name())
	}
}
