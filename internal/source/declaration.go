package source

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// MaxDeclared is how many sources a configuration may declare.
const MaxDeclared = 16

// Declaration describes the spans and metrics of a system that has no built-in source.
type Declaration struct {
	// Name tells the source from the others.
	Name string `mapstructure:"name"`
	// Boundary is "client" or "server".
	Boundary string `mapstructure:"boundary"`
	// Conditions are OTTL span conditions. A span for which one holds is a request.
	Conditions []string `mapstructure:"conditions,omitempty"`
	// Failed are OTTL span conditions. A request for which one holds has failed.
	Failed []string `mapstructure:"failed,omitempty"`
	// Span says where a span has ttft, e2e, queue, tpot, input_tokens, output_tokens, request_id and model.
	Span map[string]SpanField `mapstructure:"span,omitempty"`
	// Metrics names the histograms ttft, e2e, queue, tpot and itl, and the gauges running and waiting.
	Metrics map[string]MetricField `mapstructure:"metrics,omitempty"`
}

// SpanField is where a span has one value.
type SpanField struct {
	// Attribute holds the value, as a number or as text.
	Attribute string `mapstructure:"attribute,omitempty"`
	// Unit is that of a latency in an attribute: ns, us, ms or s.
	Unit string `mapstructure:"unit,omitempty"`
	// Event ends a latency that begins with the span.
	Event string `mapstructure:"event,omitempty"`
}

// MetricField is one metric.
type MetricField struct {
	Name string `mapstructure:"name"`
	// Unit is that of a histogram: ns, us, ms or s. It may be left out if the name ends in it.
	Unit string `mapstructure:"unit,omitempty"`
}

var (
	perSecondOf  = map[string]float64{"ns": 1e9, "us": 1e6, "ms": 1e3, "s": 1}
	unitOfSuffix = map[string]string{"_nanoseconds": "ns", "_microseconds": "us", "_milliseconds": "ms", "_seconds": "s"}

	spanLatencies = []string{"ttft", "e2e", "queue", "tpot"}
	spanOthers    = []string{"input_tokens", "output_tokens", "request_id", "model"}
	declaredRoles = []Role{TTFT, E2E, Queue, TPOT, ITL, Running, Waiting}
	declaredName  = regexp.MustCompile(`^[a-zA-Z][\w.-]{0,63}$`)
)

// Compile checks a declaration, and makes a source of it.
func (d *Declaration) Compile() (*Source, error) {
	switch {
	case !declaredName.MatchString(d.Name):
		return nil, errors.New("name: give a letter and then up to 63 letters, digits, dots, dashes and underscores")
	case d.Boundary != "client" && d.Boundary != "server":
		return nil, errors.New("boundary: write client for a library or a gateway, or server for an engine")
	case len(d.Conditions) == 0 && len(d.Span)+len(d.Failed) > 0:
		return nil, errors.New(`conditions: say which spans are requests, such as ['span.name == "proxy"']`)
	case len(d.Conditions)+len(d.Metrics) == 0:
		return nil, errors.New("give conditions for its spans, or metrics, or both")
	}
	s := &Source{
		Name: "declared " + d.Name, Gateway: d.Boundary == "client",
		prefixes: []string{""}, Labels: Labels{Model: "model"},
	}
	for _, key := range slices.Sorted(maps.Keys(d.Metrics)) {
		row, err := d.Metrics[key].compile(key)
		if err == nil && slices.ContainsFunc(s.metrics, func(other metricName) bool { return other.name == row.name }) {
			err = fmt.Errorf("%s is given twice, and can measure only one thing", row.name)
		}
		if err != nil {
			return nil, fmt.Errorf("metrics: %s: %w", key, err)
		}
		s.metrics = append(s.metrics, row)
	}
	for _, key := range slices.Sorted(maps.Keys(d.Span)) {
		if err := d.Span[key].check(key); err != nil {
			return nil, fmt.Errorf("span: %s: %w", key, err)
		}
	}
	if len(d.Conditions) == 0 {
		return s, nil
	}
	s.declared = &declaredSpans{client: s.Gateway, fields: d.Span}
	settings := component.TelemetrySettings{Logger: zap.NewNop()}
	var err error
	if s.declared.conditions, err = selector.ParseConditions(d.Conditions, settings); err != nil {
		return nil, fmt.Errorf(`conditions: write OTTL such as 'span.name == "proxy"': %w`, err)
	}
	if s.declared.failed, err = selector.ParseConditions(d.Failed, settings); err != nil {
		return nil, fmt.Errorf(`failed: write OTTL such as 'span.attributes["code"] >= 500': %w`, err)
	}
	return s, nil
}

// Unused lists what is declared and serves nothing, since no client criterion is about it.
func (d *Declaration) Unused() (keys []string) {
	if d.Boundary != "client" {
		return nil
	}
	if _, given := d.Span["queue"]; given {
		keys = append(keys, "span: queue")
	}
	for _, role := range []Role{Queue, ITL, Running, Waiting} {
		if _, given := d.Metrics[role.String()]; given {
			keys = append(keys, "metrics: "+role.String())
		}
	}
	return keys
}

func (f SpanField) check(key string) error {
	switch isLatency := slices.Contains(spanLatencies, key); {
	case !isLatency && !slices.Contains(spanOthers, key):
		return fmt.Errorf("unknown key: the keys are %s", strings.Join(slices.Concat(spanLatencies, spanOthers), ", "))
	case !isLatency && (f.Attribute == "" || f.Unit+f.Event != ""):
		return errors.New("give the name of an attribute, with no unit or event")
	case !isLatency:
		return nil
	case (f.Attribute == "") == (f.Event == ""):
		return errors.New("write either {attribute: NAME, unit: ms} or {event: NAME}")
	case f.Event != "" && key == "tpot":
		return errors.New("an event is no time per token: give an attribute, or remove tpot to have it derived")
	case f.Event != "" && f.Unit != "":
		return errors.New("an event has a time of its own: remove the unit")
	case f.Event == "" && perSecondOf[f.Unit] == 0:
		return fmt.Errorf("give the unit as ns, us, ms or s, such as {attribute: %s, unit: ms}", f.Attribute)
	default:
		return nil
	}
}

func (f MetricField) compile(key string) (metricName, error) {
	role, _ := ParseRole(key)
	row := metricName{role: role, name: f.Name}
	for suffix, unit := range unitOfSuffix {
		if strings.HasSuffix(f.Name, suffix) && role.IsHistogram() {
			f.Unit = cmp.Or(f.Unit, unit)
		}
	}
	switch row.perSecond = perSecondOf[f.Unit]; {
	case role.String() != key || !slices.Contains(declaredRoles, role):
		return row, errors.New("unknown key: the keys are ttft, e2e, queue, tpot, itl, running, waiting")
	case f.Name == "":
		return row, errors.New("give the metric's name")
	case role.IsGauge() && f.Unit != "":
		return row, errors.New("it is a number of requests: remove the unit")
	case role.IsHistogram() && strings.HasSuffix(f.Name, "_bucket"):
		return row, fmt.Errorf("give the histogram's own name, %s", strings.TrimSuffix(f.Name, "_bucket"))
	case role.IsHistogram() && row.perSecond == 0:
		return row, fmt.Errorf("give the unit as ns, us, ms or s, such as {name: %s, unit: ms}", f.Name)
	default:
		return row, nil
	}
}
