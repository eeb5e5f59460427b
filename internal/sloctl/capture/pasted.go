package capture

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
)

const (
	promptPattern = `(?:[^\r\n"{]{0,200}[$%>#❯])`
	// meterPattern is the progress meter that curl prints when its output is piped.
	meterPattern = `(?: *% Total.*\n.*Dload.*\n(?: *\d+ +\d.*\n)*)?`
)

var (
	// curlCommand matches a command as a terminal shows it, over as many lines as it is continued.
	curlCommand = regexp.MustCompile(`^\s*` + promptPattern + `? *curl(?:\.exe)? (?:[^\r\n]*\\\r?\n)*[^\r\n]*[\r\n]+` + meterPattern)
	lastPrompt  = regexp.MustCompile(`^` + promptPattern + `\s*$`)
)

func isPrometheus(head []byte) bool {
	return prometheusStart.Match(bytes.ReplaceAll(head, []byte("\r"), []byte("\n")))
}

// readOtherText reads a scrape or JSON that was pasted with the command that fetched it, or else a log.
func (f *file) readOtherText(r *bufio.Reader) error {
	command := curlCommand.Find(f.head)
	output := f.head[len(command):]
	isJSON := jsonStart.Match(output)
	if command == nil || (!isJSON && !isPrometheus(output)) {
		return f.readLogLines(r, 0)
	}
	_, _ = r.Discard(len(command)) // These bytes are in the buffer.
	// Blank lines take the command's place, so that errors have the right line.
	rest := io.MultiReader(bytes.NewReader(bytes.Repeat([]byte("\n"), bytes.Count(command, []byte("\n")))), r)
	if isJSON {
		return f.readJSON(buffered(rest))
	}
	text, err := readBounded(rest)
	if err != nil {
		return err
	}
	if last := bytes.LastIndexAny(bytes.TrimRight(text, " \t\r\n"), "\r\n") + 1; lastPrompt.Match(text[last:]) {
		text = text[:last]
	}
	return f.readPrometheus(bytes.NewReader(text))
}
