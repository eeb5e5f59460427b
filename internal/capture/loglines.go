package capture

import (
	"bufio"
	"bytes"
	"errors"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// readLogLines reads an engine's log, or a streamed response. Text with no request in it is of no known format.
func (f *file) readLogLines(r *bufio.Reader) error {
	if head, _ := peek(r); bytes.IndexByte(head, 0) >= 0 {
		return f.errorAt(0, errUnknownFormat)
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxDocumentBytes)
	var broken error
	line, brokenLine := 0, 0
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
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return f.errorAt(line+1, errTooLarge)
	case err != nil:
		return f.errorAt(line+1, err)
	case broken != nil:
		f.warn("%s:%d: %v, and was left out", f.name, brokenLine, errCutOff)
	case !f.recognised:
		return f.errorAt(1, errUnknownFormat)
	}
	return nil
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
