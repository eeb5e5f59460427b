package promapi

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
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
			name, value, _ := strings.Cut(line, ":")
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
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return nil, errors.New("the file after @ is empty")
	}
	return lines, err
}
