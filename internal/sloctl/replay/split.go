package replay

import (
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// maxExportBytes is well under the 4 MiB that a gRPC receiver takes by default.
const maxExportBytes = 2 << 20

// splitTraces halves a batch until each piece fits in one export.
func splitTraces(traces ptrace.Traces) []ptrace.Traces {
	count := traces.SpanCount()
	if count < 2 || (&ptrace.ProtoMarshaler{}).TracesSize(traces) <= maxExportBytes {
		return []ptrace.Traces{traces}
	}
	head, moved := ptrace.NewTraces(), 0
	traces.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		if moved == count/2 {
			return false
		}
		headResource := head.ResourceSpans().AppendEmpty()
		resource.Resource().CopyTo(headResource.Resource())
		headResource.SetSchemaUrl(resource.SchemaUrl())
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			if moved == count/2 {
				return false
			}
			headScope := headResource.ScopeSpans().AppendEmpty()
			scope.Scope().CopyTo(headScope.Scope())
			headScope.SetSchemaUrl(scope.SchemaUrl())
			moved += moveFirst(count/2-moved, scope.Spans(), headScope.Spans())
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
	return append(splitTraces(head), splitTraces(traces)...)
}

// splitMetrics does the same, and keeps each metric whole.
func splitMetrics(metrics pmetric.Metrics) []pmetric.Metrics {
	count := metrics.MetricCount()
	if count < 2 || (&pmetric.ProtoMarshaler{}).MetricsSize(metrics) <= maxExportBytes {
		return []pmetric.Metrics{metrics}
	}
	head, moved := pmetric.NewMetrics(), 0
	metrics.ResourceMetrics().RemoveIf(func(resource pmetric.ResourceMetrics) bool {
		if moved == count/2 {
			return false
		}
		headResource := head.ResourceMetrics().AppendEmpty()
		resource.Resource().CopyTo(headResource.Resource())
		headResource.SetSchemaUrl(resource.SchemaUrl())
		resource.ScopeMetrics().RemoveIf(func(scope pmetric.ScopeMetrics) bool {
			if moved == count/2 {
				return false
			}
			headScope := headResource.ScopeMetrics().AppendEmpty()
			scope.Scope().CopyTo(headScope.Scope())
			headScope.SetSchemaUrl(scope.SchemaUrl())
			moved += moveFirst(count/2-moved, scope.Metrics(), headScope.Metrics())
			return scope.Metrics().Len() == 0
		})
		return resource.ScopeMetrics().Len() == 0
	})
	return append(splitMetrics(head), splitMetrics(metrics)...)
}

type items[T any] interface {
	AppendEmpty() T
	RemoveIf(func(T) bool)
}

func moveFirst[T interface{ MoveTo(T) }](most int, from, to items[T]) (moved int) {
	from.RemoveIf(func(item T) bool {
		if moved == most {
			return false
		}
		item.MoveTo(to.AppendEmpty())
		moved++
		return true
	})
	return moved
}
