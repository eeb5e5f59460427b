package capture

import (
	"bufio"
	"bytes"
	"encoding/json"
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
	var broken error
	var brokenLine int
	for lines.Scan() {
		line++
		// A lone carriage return ends a piece of a progress bar, or a line of an old Mac.
		for text := range bytes.SplitSeq(lines.Bytes(), []byte("\r")) {
			switch {
			case len(bytes.TrimSpace(text)) == 0:
				continue
			case broken != nil:
				return f.errorAt(brokenLine, broken)
			case recordLine.Match(text) && json.Valid(text): // It would be misread as a log's line, or skipped with its file.
				return f.errorAt(1, fmt.Errorf("the start of the file is damaged, though line %d is a record: remove what comes before it", line))
			}
			var isRequest bool
			isRequest, broken = f.readLogLine(string(text))
			f.recognised, brokenLine = f.recognised || isRequest, line
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return f.errorAt(line+1, errTooLarge)
	case err != nil:
		return f.errorAt(line+1, err)
	case broken != nil:
		f.leaveOut("%s:%d: %v, and was left out", f.name, brokenLine, errCutOff)
	case !f.recognised:
		return f.errorAt(1, errUnknownFormat)
	}
	return nil
}

func (f *file) readLogLine(text string) (isRequest bool, err error) {
	if err := f.Sources.ReadLogText(text, &source.Log{}); errors.Is(err, source.ErrNoRequest) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr(text)
	deliver(f.Logs, logs)
	return true, nil
}
