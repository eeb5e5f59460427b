package promapi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// Selector narrows the series that are read. It is a flag's value, and its zero value takes all.
type Selector []*labels.Matcher

// Set adds the matchers of a PromQL selector, whose braces may be left out.
func (s *Selector) Set(text string) error {
	if !strings.Contains(text, "{") || !strings.HasSuffix(strings.TrimSpace(text), "}") {
		text = "{" + text + "}"
	}
	matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(text)
	if err != nil {
		return fmt.Errorf(`write it as '{namespace="llm"}', in single quotes: %w`, err)
	}
	if slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return m.Name == model.MetricNameLabel }) {
		return errors.New(`give only labels, as in '{namespace="llm"}': sloctl chooses the metrics`)
	}
	*s = append(*s, matchers...)
	return nil
}

// Type names the value in the help.
func (*Selector) Type() string { return "LABELS" }

// String is empty if nothing was set.
func (s Selector) String() string {
	if len(s) == 0 {
		return ""
	}
	return s.Of()
}

// Of writes, as PromQL, the series that match both the selector and the matchers.
func (s Selector) Of(matchers ...*labels.Matcher) string {
	var written []string
	for _, matcher := range slices.Concat(matchers, s) {
		written = append(written, matcher.String())
	}
	return "{" + strings.Join(written, ",") + "}"
}
