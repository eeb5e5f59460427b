package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// recordLine matches a line of OTLP JSON, of flat spans or of an artifact.
var recordLine = regexp.MustCompile(`^\{(?:\s*"resource_?(?i:spans|metrics|logs)"|.*"(?:end_unix_ns"|event_type":\s*"infer\.))`)

// readLogLines reads an engine's log, or a streamed response, of which some lines may have been passed already.
// Text with no request in it is of no known format.
func (f *file) readLogLines(r *bufio.Reader, line int) error {
	if head, _ := peek(r); bytes.IndexByte(head, 0) >= 0 {
		return f.errorAt(0, errUnknownFormat)
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxDocumentBytes)
	lines.Split(scanAnyLines)
	var broken error
	var brokenLine, firstRecord int
	for lines.Scan() {
		if line++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if broken != nil {
			return f.errorAt(brokenLine, broken)
		}
		var isRequest bool
		isRequest, broken = f.readLogLine(lines.Text())
		f.recognised, brokenLine = f.recognised || isRequest, line
		if firstRecord == 0 && recordLine.Match(lines.Bytes()) {
			firstRecord = line
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return f.errorAt(line+1, errTooLarge)
	case err != nil:
		return f.errorAt(line+1, err)
	case broken != nil:
		f.warn("%s:%d: %v, and was left out", f.name, brokenLine, errCutOff)
	case !f.recognised && firstRecord > 0: // In a folder, such a file must not be skipped as somebody else's.
		return f.errorAt(1, fmt.Errorf("the start of the file is damaged, though line %d is a record: remove what comes before it", firstRecord))
	case !f.recognised:
		return f.errorAt(1, errUnknownFormat)
	}
	return nil
}

// scanAnyLines also ends a line at a lone carriage return, as a progress bar does.
func scanAnyLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 { // A carriage return at the very end may yet be followed by a line feed.
		line = bytes.TrimSuffix(data, []byte("\r"))
	}
	switch end := bytes.IndexByte(line, '\r'); {
	case end >= 0:
		return end + 1, line[:end], nil
	case advance == 0:
		return 0, nil, err
	default:
		return advance, line, err
	}
}

func (f *file) readLogLine(text string) (isRequest bool, err error) {
	if err := source.ReadLogText(text, &source.Log{}); errors.Is(err, source.ErrNoRequest) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr(text)
	deliver(f.Logs, logs)
	return true, nil
}
