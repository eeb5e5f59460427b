package promapi

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseHeaders takes "Name: value", or "@FILE" for a file with one on each line. Its errors quote none of them.
func ParseHeaders(arguments []string) (http.Header, error) {
	header := http.Header{}
	for _, argument := range arguments {
		lines, err := headerLines(argument)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
			value = strings.TrimSpace(value)
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || value == "" {
				return nil, errors.New("write each as 'Name: value', in quotes, or as @FILE for a file with one on each line")
			}
			header.Add(name, value)
		}
	}
	return header, nil
}

func headerLines(argument string) ([]string, error) {
	path, isFile := strings.CutPrefix(argument, "@")
	if !isFile {
		return []string{argument}, nil
	}
	text, err := os.ReadFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the file after @ cannot be read: %w", cause.Err)
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, errors.New("the file after @ is not text")
	}
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return nil, errors.New("the file after @ is empty")
	}
	return lines, nil
}
