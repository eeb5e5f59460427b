package fleetsim

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// WriteFiles records a run that began at start. Each pod has a folder, with spans.jsonl and a file in scrapes/ for each answer.
func (r *Run) WriteFiles(folder string, start time.Time) error {
	files := map[string][]byte{}
	for _, e := range r.Events {
		switch {
		case e.Spans != nil:
			line, err := new(ptrace.JSONMarshaler).MarshalTraces(e.Spans.Traces(start))
			if err != nil {
				return err
			}
			path := filepath.Join(folder, e.Spans.Pod.Name, "spans.jsonl")
			files[path] = fmt.Appendf(files[path], "%s\n", line)
		case e.Scrape != nil && e.Scrape.Answered:
			name := fmt.Sprintf("%d.prom", start.Add(e.Scrape.At).UnixMilli())
			if path := filepath.Join(folder, e.Scrape.Pod.Name, "scrapes", name); files[path] == nil {
				files[path] = e.Scrape.Text(start)
			}
		}
	}
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
