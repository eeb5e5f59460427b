package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// width is the column by which an indented line of prose ends, unless one word is longer.
const width = 100

// Sentences starts a line for each one that is not empty. One that is too long goes on in the next line, further indented.
func Sentences(w io.Writer, indent int, sentences ...string) {
	margin := strings.Repeat(" ", indent)
	for _, sentence := range sentences {
		words := strings.Fields(Text(sentence))
		if len(words) == 0 {
			continue
		}
		line := margin + words[0]
		for _, word := range words[1:] {
			if utf8.RuneCountInString(line+" "+word) > width {
				fmt.Fprintln(w, line)
				line = margin + "  " + word
			} else {
				line += " " + word
			}
		}
		fmt.Fprintln(w, line)
	}
}
