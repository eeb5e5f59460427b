package capture

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

var (
	otlpStart = regexp.MustCompile(`^\{\s*"resource_?(?i:spans|metrics|logs)"`)
	// exportKey matches the start of Jaeger's and Tempo's OTLP, and of AIPerf's records.
	exportKey    = regexp.MustCompile(`^\{\s*"(?:(?:result|trace)":\s*\{\s*"resourceSpans"|batches":\s*\[\s*\{\s*"resource"|metadata":.*"benchmark_phase")`)
	artifactType = regexp.MustCompile(`event_type":\s*"infer\.`)
)

// isRecord recognises a whole line of OTLP JSON, of flat spans, of AIPerf's or of an artifact.
func isRecord(text []byte) bool {
	return text[0] == '{' && (otlpStart.Match(text) || exportKey.Match(text) || bytes.Contains(text, []byte(`end_unix_ns"`)) || artifactType.Match(text)) && json.Valid(text)
}

// readLine reuses the buffer. A bufio.Scanner would search a long line again after each read.
func readLine(r *bufio.Reader, buffer []byte) ([]byte, error) {
	buffer = buffer[:0]
	for {
		piece, err := r.ReadSlice('\n')
		buffer = append(withRoom(buffer, len(piece)), bytes.TrimSuffix(piece, []byte("\n"))...)
		switch {
		case len(buffer) > MaxDocumentBytes:
			return nil, errTooLarge
		case errors.Is(err, io.EOF) && len(buffer) > 0:
			return buffer, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return buffer, err
		}
	}
}

// readLogLines reads an engine's log, or a streamed response, of which some lines may have been passed already.
// Text with no request in it is of no known format.
func (f *file) readLogLines(r *bufio.Reader, line int) error {
	if head, _ := peek(r); bytes.IndexByte(head, 0) >= 0 {
		return f.errorAt(0, errZeroBytes)
	}
	var broken error
	var brokenLine int
	whole, err := readLine(r, nil)
	for ; err == nil; whole, err = readLine(r, whole) {
		line++
		// A lone carriage return ends a piece of a progress bar, or a line of an old Mac.
		for text := range bytes.SplitSeq(whole, []byte("\r")) {
			switch {
			case len(bytes.TrimSpace(text)) == 0:
				continue
			case broken != nil:
				return f.errorAt(brokenLine, broken)
			case isRecord(text): // It would be misread as a log's line, or skipped with its file.
				return f.errorAt(1, fmt.Errorf("the start of the file is damaged, though line %d is a record: remove what comes before it", line))
			}
			var isRequest bool
			isRequest, broken = f.readLogLine(text)
			if errors.Is(broken, errTooManyItems) {
				return f.errorAt(line, broken)
			}
			f.recognised, brokenLine = f.recognised || isRequest, line
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return f.errorAt(line+1, err)
	case broken != nil:
		f.leaveOut("%s:%d: %v, and was left out", f.name, brokenLine, errCutOff)
	case !f.recognised:
		return f.errorAt(1, errUnknownFormat)
	}
	return nil
}

func (f *file) readLogLine(line []byte) (isRequest bool, err error) {
	text := string(line)
	if hasTooManyItems(text) {
		return false, errTooManyItems
	}
	if err := f.Sources.ReadLogText(text, &source.Log{}); errors.Is(err, source.ErrNoRequest) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr(text)
	f.hasContent = true
	deliver(f.Logs, logs)
	return true, nil
}
