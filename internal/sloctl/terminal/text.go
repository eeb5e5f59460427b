// Package terminal writes to people's terminals.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Text escapes whatever a terminal would act on instead of showing, new lines included.
func Text(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// Lines is Text for a message that has lines of its own.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}
