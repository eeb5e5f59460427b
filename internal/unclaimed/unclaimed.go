// Package unclaimed warns of telemetry that looks like LLM traffic and that no source takes.
package unclaimed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// maxWarnings bounds the systems that are warned of.
const maxWarnings = 8

// Notices gives one warning for each system. It is safe for concurrent use.
type Notices struct {
	sources *source.Catalog
	logger  *zap.Logger

	mu     sync.Mutex
	warned map[string]bool
}

// New returns notices of which none has been given.
func New(sources *source.Catalog, logger *zap.Logger) *Notices {
	return &Notices{sources: sources, logger: logger, warned: map[string]bool{}}
}

func (n *Notices) firstTime(system string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	system = selector.Clean(system)
	if n.warned[system] || len(n.warned) == maxWarnings {
		return false
	}
	n.warned[strings.Clone(system)] = true
	return true
}

// guess is a key of a sources entry, and the words that suggest it in a name without case or punctuation.
type guess struct {
	key   string
	words []string
}

var (
	firstToken = guess{"ttft", []string{"ttft", "firsttoken", "firstchunk"}}
	perToken   = guess{"tpot", []string{"tpot", "peroutputtoken"}}
)

func (g guess) fits(squeezed string) bool {
	return slices.ContainsFunc(g.words, func(word string) bool { return strings.Contains(squeezed, word) })
}

func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

var unitSuffix = regexp.MustCompile(`(?:[._](ns|us|ms|s)|(Ms)|[._](nano|micro|milli|)seconds)$`)

// unitOf guesses a unit from the end of a name. Failing that it gives UNIT, which the configuration refuses until the user replaces it.
func unitOf(name string) string {
	found := unitSuffix.FindStringSubmatch(name)
	if found == nil {
		return "UNIT"
	}
	return cmp.Or(strings.ToLower(found[1]+found[2]), map[string]string{"nano": "ns", "micro": "us", "milli": "ms", "": "s"}[found[3]])
}

var plainScalar = regexp.MustCompile(`^[a-zA-Z]\w*[._][\w.]+$`)

// scalar writes a sender's text as a YAML value, and keeps the Collector from expanding it.
func scalar(text string) string {
	text = selector.Clean(text)
	if plainScalar.MatchString(text) {
		return text
	}
	printable := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	return "'" + strings.NewReplacer("'", "''", "$", "$$").Replace(printable) + "'"
}
