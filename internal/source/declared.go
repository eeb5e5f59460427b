package source

import (
	"cmp"
	"context"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// declaredSpans reads the spans of a declared source.
type declaredSpans struct {
	client             bool
	conditions, failed selector.Conditions
	fields             map[string]SpanField
}

// readDeclared reports whether a declared source takes the span.
func (r *SpanReader) readDeclared(span ptrace.Span, request *Request) bool {
	for _, d := range r.catalog.declared {
		if r.holds(d.conditions, span) {
			d.read(span, &r.fields, !r.fields.showsFailure(span) && !r.holds(d.failed, span), request)
			return true
		}
	}
	return false
}

func (r *SpanReader) holds(conditions selector.Conditions, span ptrace.Span) bool {
	if conditions == nil {
		return false
	}
	holds, err := conditions.Hold(context.Background(), r.resource, r.scope, span)
	r.err = cmp.Or(r.err, err)
	return holds
}

func (d *declaredSpans) read(span ptrace.Span, f *spanFields, succeeded bool, r *Request) {
	ttft, e2e, tpot := d.latency(span, "ttft"), durationOf(span), d.latency(span, "tpot")
	if _, given := d.fields["e2e"]; given {
		e2e = d.latency(span, "e2e")
	}
	input := d.number(span, "input_tokens").or(f.inputTokens).or(f.promptTokens)
	output := d.number(span, "output_tokens").or(f.outputTokens).or(f.completionTokens)
	*r = Request{Client: d.client, ID: d.text(span, "request_id")}
	r.JoinID, r.OtherJoinID = f.catalog.shareID(r.ID, d.client)
	f.setModel(d.text(span, "model"))

	o, tpotKey := &r.Observation, policy.ServerTPOT
	if d.client {
		c := clientFields{ttft: ttft, e2e: e2e, input: input, output: output, serverCounted: true, succeeded: succeeded}
		*o, tpotKey = c.observe(), policy.ClientTPOT
	} else {
		queue := d.latency(span, "queue")
		*o = serverObservation(ttft.millis(judge.NotMeasured), e2e.millis(judge.NotMeasured), queue.millis(judge.NotMeasured))
		o.Success = successOf(succeeded)
		countTokens(o, input, output)
	}
	if tpot.present && o.Values[tpotKey].Reason != judge.AtMostOneOutputToken {
		o.Values[tpotKey] = tpot.millis(judge.NotMeasured)
	}
	if !d.client {
		f.catalog.applyOptions(r)
	}
}

func (d *declaredSpans) text(span ptrace.Span, key string) string {
	if field, given := d.fields[key]; given {
		return textAt(span, field.Attribute)
	}
	return ""
}

// number also takes a number that is written as text.
func (d *declaredSpans) number(span ptrace.Span, key string) number {
	field, given := d.fields[key]
	value, found := span.Attributes().Get(field.Attribute)
	switch {
	case !given || !found:
		return number{}
	case value.Type() == pcommon.ValueTypeStr:
		return parseNumber(strings.TrimSpace(value.Str()))
	default:
		return numberOf(value)
	}
}

// latency is in milliseconds. Of several events with one name, the earliest counts.
func (d *declaredSpans) latency(span ptrace.Span, key string) (ms number) {
	field := d.fields[key]
	if field.Event == "" {
		n := d.number(span, key)
		return number{n.value * 1000 / cmp.Or(perSecondOf[field.Unit], 1), n.present}
	}
	for _, event := range span.Events().All() {
		since := sinceStart(span, event.Timestamp())
		if event.Name() == field.Event && since.present && (!ms.present || since.value < ms.value) {
			ms = since
		}
	}
	return ms
}
