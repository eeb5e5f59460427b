package sloctl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
)

// reportPath is where --html writes; "" for nowhere.
type reportPath string

// check saves the capture that `--html run/*` would write over.
func (p reportPath) check() error {
	if p == "-" {
		return errors.New("--html: give the name of a file, such as report.html")
	}
	info, err := os.Stat(string(p))
	if holdsData := err == nil && info.Mode().IsRegular() && info.Size() > 0; holdsData && !p.isPage() {
		return fmt.Errorf("--html: %s exists and is not a web page: name the report's file, such as report.html", p)
	}
	return nil
}

func (p reportPath) isPage() bool {
	if strings.HasPrefix(strings.ToLower(filepath.Ext(string(p))), ".htm") {
		return true
	}
	file, err := os.Open(string(p))
	if err != nil {
		return false
	}
	defer file.Close()
	const doctype = "<!doctype html"
	start := make([]byte, len(doctype))
	_, err = file.ReadAt(start, 0)
	return err == nil && strings.EqualFold(string(start), doctype)
}

func (p reportPath) write(evaluations []*eval.Evaluation, warnings []string) error {
	return p.save(func(w io.Writer) error { return report.HTML(w, evaluations, warnings) })
}

func (p reportPath) save(render func(io.Writer) error) error {
	if p == "" {
		return nil
	}
	var page bytes.Buffer
	if err := render(&page); err != nil {
		return err
	}
	return os.WriteFile(string(p), page.Bytes(), 0o666)
}
