package source

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// durationOf returns a span's length in milliseconds.
func durationOf(span ptrace.Span) number { return sinceStart(span, span.EndTimestamp()) }

// sinceStart returns the milliseconds from a span's start to a time. It is absent if either is not set.
func sinceStart(span ptrace.Span, t pcommon.Timestamp) number {
	start, at := UnixNanos(span.StartTimestamp()), UnixNanos(t)
	return number{float64(at-start) / 1e6, start != 0 && at != 0}
}

// untilEvent returns the milliseconds from a span's start to its first event of one of the names.
func untilEvent(span ptrace.Span, names ...string) number {
	for _, event := range span.Events().All() {
		if slices.Contains(names, event.Name()) {
			return sinceStart(span, event.Timestamp())
		}
	}
	return number{}
}

// numberAt returns an attribute as a number.
func numberAt(span ptrace.Span, key string) number {
	if value, found := span.Attributes().Get(key); found {
		return numberOf(value)
	}
	return number{}
}

// textAt returns an attribute as text, or "".
func textAt(span ptrace.Span, key string) string { return textOf(span.Attributes(), key) }

func textOf(attributes pcommon.Map, key string) string {
	if value, found := attributes.Get(key); found {
		return value.AsString()
	}
	return ""
}
