package view

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Sentence gives a clause its capital and its full stop.
func Sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + clause[size:] + "."
}

// SomeOf writes "2 of 3 models", "all 3 models" or "both models".
func SomeOf(some, all int, things string) string {
	if some == all && all == 2 {
		return "both " + things
	}
	if some == all {
		return fmt.Sprintf("all %d %s", all, things)
	}
	return fmt.Sprintf("%d of %d %s", some, all, things)
}
