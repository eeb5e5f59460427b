package suggest

import (
	_ "embed"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/numbers"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

//go:embed collector.yaml.tmpl
var collectorText string

var collector = template.Must(template.New("").Funcs(template.FuncMap{
	"texts": texts,
	"duration": func(ms float64) time.Duration {
		return time.Duration(math.Round(ms * float64(time.Millisecond)))
	},
}).Parse(collectorText))

// YAML writes a whole configuration for the Collector. At least one of the suggestions must have limits.
func YAML(w io.Writer, input string, cfg *config.Config, all []*Suggestion) error {
	var opening strings.Builder
	terminal.Heading(&opening, newHeading(input, all))
	for line := range strings.Lines(opening.String() + "\n") {
		if _, err := fmt.Fprintln(w, strings.TrimSpace("# "+line)); err != nil {
			return err
		}
	}
	return collector.Execute(w, struct {
		Config    *config.Config
		Suggested []*Suggestion
	}{cfg, Suggested(all)})
}

// texts writes values so that YAML takes none for a number, and the Collector none for a ${reference}. Go's escapes are all YAML's too.
func texts(values []string) string {
	var quoted []string
	for _, value := range values {
		quoted = append(quoted, strconv.Quote(strings.ReplaceAll(value, "$", "$$")))
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Criteria returns the policy's, in the order in which a request meets them.
func (s *Suggestion) Criteria() []policy.Criterion {
	return slices.SortedFunc(slices.Values(s.Policy.Criteria), func(a, b policy.Criterion) int {
		return slices.Index(s.keys, a.Key) - slices.Index(s.keys, b.Key)
	})
}

func (s *Suggestion) limitsInWords() string {
	var words []string
	for _, c := range s.Criteria() {
		words = append(words, fmt.Sprintf("%s %s", c.Key, numbers.Limit(c.MaxMS, 0, 0)))
	}
	return strings.Join(words, " and ")
}

// Notes say what the limits rest on, a line each.
func (s *Suggestion) Notes() []string {
	worst := tally.Bounds{Lower: 1, Upper: 1}
	for _, e := range s.evaluations {
		if share, _ := e.Evidence().Attainment(); share.Lower < worst.Lower {
			worst = share
		}
	}
	notes := []string{fmt.Sprintf("For %s, from %.0f requests. These limits were met by %s.", s.Subject, s.requests(), view.Attainment(worst, s.Policy.Target))}
	if slices.ContainsFunc(s.evaluations, func(e *eval.Evaluation) bool { return e.Population == eval.EngineMetrics }) {
		notes = append(notes, "The limits are boundaries of the histograms' buckets. Spans may allow tighter ones.")
	}
	if !s.side.isClient && slices.ContainsFunc(s.evaluations, func(e *eval.Evaluation) bool { return e.Engines == nil && e.Run == "" }) {
		notes = append(notes, "Requests that left no span are not counted. Give the engine's scrapes too, which show them.")
	}
	if !slices.Contains(s.keys, s.side.ttft) {
		notes = append(notes, "This telemetry does not give each request's time to first token.")
	}
	if !slices.Contains(s.keys, s.side.tpot) {
		notes = append(notes, "This telemetry does not give each request's time per output token.")
	}
	if slices.Contains(s.keys, s.side.e2e) {
		notes = append(notes, "The end-to-end limit stands in, and holds only while answers stay as long as they were.")
	}
	return notes
}
