// Package walk visits the items of a batch, for code that needs neither resource nor scope.
package walk

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Spans yields every span.
func Spans(traces ptrace.Traces) iter.Seq[ptrace.Span] {
	return nested(traces.ResourceSpans().All(), ptrace.ResourceSpans.ScopeSpans, ptrace.ScopeSpans.Spans)
}

// LogRecords yields every log record.
func LogRecords(logs plog.Logs) iter.Seq[plog.LogRecord] {
	return nested(logs.ResourceLogs().All(), plog.ResourceLogs.ScopeLogs, plog.ScopeLogs.LogRecords)
}

// Metrics yields every metric.
func Metrics(metrics pmetric.Metrics) iter.Seq[pmetric.Metric] {
	return nested(metrics.ResourceMetrics().All(), pmetric.ResourceMetrics.ScopeMetrics, pmetric.ScopeMetrics.Metrics)
}

type list[T any] interface{ All() iter.Seq2[int, T] }

func nested[Resource, Scope, Item any, Scopes list[Scope], Items list[Item]](
	resources iter.Seq2[int, Resource], scopesOf func(Resource) Scopes, itemsOf func(Scope) Items,
) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, resource := range resources {
			for _, scope := range scopesOf(resource).All() {
				for _, item := range itemsOf(scope).All() {
					if !yield(item) {
						return
					}
				}
			}
		}
	}
}
