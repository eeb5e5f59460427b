package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

const redrawEvery = 250 * time.Millisecond

// Progress keeps one line up to date on a terminal. Elsewhere, and for quick work, it writes nothing.
type Progress struct {
	out     io.Writer
	drawAt  time.Time
	showing bool
}

// NewProgress returns a progress line for the writer.
func NewProgress(w io.Writer) *Progress {
	p := &Progress{drawAt: time.Now().Add(2 * redrawEvery)}
	if file, isFile := w.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			p.out = w
		}
	}
	return p
}

// Update shows how much of a file has been read. The size is 0 if unknown.
func (p *Progress) Update(file string, done, size int64) {
	if p.out == nil || time.Now().Before(p.drawAt) {
		return
	}
	amount := fmt.Sprintf("%d MB", done/1e6)
	if size > 0 {
		amount = fmt.Sprintf("%d%%", 100*done/size)
	}
	fmt.Fprintf(p.out, "\r\x1b[KReading %.50s: %s", Text(filepath.Base(file)), amount)
	p.drawAt, p.showing = time.Now().Add(redrawEvery), true
}

// Clear removes the line.
func (p *Progress) Clear() {
	if p.showing {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.showing = false
	}
}
