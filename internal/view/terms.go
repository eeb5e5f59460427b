package view

import (
	"regexp"
	"strings"
)

type term struct {
	word    *regexp.Regexp
	meaning string
}

func newTerm(word, meaning string) term {
	return term{regexp.MustCompile(`(?i)\b` + word + `\b`), meaning}
}

var terms = []term{
	newTerm("attainment", "Attainment is the share of requests that were served within the limits."),
	newTerm("budget", "The error budget is the misses that the target allows."),
	newTerm("goodput", "Goodput counts only the requests that were served within the limits."),
	newTerm("ttft", "TTFT is "+measures["ttft"]+"."),
	newTerm("tpot", "TPOT is "+measures["tpot"]+"."),
	newTerm("itl", "ITL is "+measures["itl"]+"."),
	newTerm("e2e", "E2E is "+measures["e2e"]+"."),
}

// Explain has a short sentence for each term that the texts use, such as "goodput" or "server.ttft". It may be empty.
func Explain(texts ...string) string {
	text := strings.Join(texts, " ")
	var sentences []string
	for _, t := range terms {
		if t.word.MatchString(text) {
			sentences = append(sentences, t.meaning)
		}
	}
	return strings.Join(sentences, " ")
}
