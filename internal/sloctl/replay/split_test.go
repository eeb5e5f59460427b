package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/xpdata/entity"
)

// With these sizes, cuts fall between resources, between scopes and inside a scope.
const resources, scopes, itemsInScope = 2, 3, 3

var padding = strings.Repeat("x", maxExportBytes/3)

// placed is a span or a metric with all that its resource and scope say of it.
type placed struct {
	name, resourceSchema, scopeSchema, scopeName, scopeVersion string
	resourceAttributes, scopeAttributes                        map[string]any
	resourceDropped, scopeDropped                              uint32
	entities                                                   []string
}

type resourceGroup interface {
	Resource() pcommon.Resource
	SchemaUrl() string
	SetSchemaUrl(string)
}

type scopeGroup interface {
	Scope() pcommon.InstrumentationScope
	SchemaUrl() string
	SetSchemaUrl(string)
}

func fillResource(group resourceGroup, id string) {
	group.SetSchemaUrl("https://example.com/resource/" + id)
	group.Resource().Attributes().PutStr("service.name", id)
	group.Resource().SetDroppedAttributesCount(1)
	entity.ResourceEntityRefs(group.Resource()).AppendEmpty().SetType("service" + id)
}

func fillScope(group scopeGroup, id string) {
	group.SetSchemaUrl("https://example.com/scope/" + id)
	group.Scope().SetName("scope" + id)
	group.Scope().SetVersion("v" + id)
	group.Scope().Attributes().PutStr("id", id)
	group.Scope().SetDroppedAttributesCount(2)
}

func place(name string, r resourceGroup, s scopeGroup) placed {
	p := placed{
		name: name, resourceSchema: r.SchemaUrl(), scopeSchema: s.SchemaUrl(),
		scopeName: s.Scope().Name(), scopeVersion: s.Scope().Version(),
		resourceAttributes: r.Resource().Attributes().AsRaw(), scopeAttributes: s.Scope().Attributes().AsRaw(),
		resourceDropped: r.Resource().DroppedAttributesCount(), scopeDropped: s.Scope().DroppedAttributesCount(),
	}
	for _, ref := range entity.ResourceEntityRefs(r.Resource()).All() {
		p.entities = append(p.entities, ref.Type())
	}
	return p
}

func TestSplitSpansKeepTheirResourceAndScope(t *testing.T) {
	traces := ptrace.NewTraces()
	var want, got []placed
	for r := range resources {
		resource := traces.ResourceSpans().AppendEmpty()
		fillResource(resource, fmt.Sprint(r))
		for s := range scopes {
			scope := resource.ScopeSpans().AppendEmpty()
			fillScope(scope, fmt.Sprint(r, ".", s))
			for range itemsInScope {
				span := scope.Spans().AppendEmpty()
				span.SetName(fmt.Sprint(len(want)))
				span.Status().SetMessage(padding)
				want = append(want, place(span.Name(), resource, scope))
			}
		}
	}
	for _, piece := range splitTraces(traces) {
		require.LessOrEqual(t, (&ptrace.ProtoMarshaler{}).TracesSize(piece), maxExportBytes)
		for _, resource := range piece.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				assert.NotZero(t, scope.Spans().Len(), "splitting adds no empty scope")
				for _, span := range scope.Spans().All() {
					got = append(got, place(span.Name(), resource, scope))
				}
			}
		}
	}
	assert.Equal(t, want, got)
}

func TestSplitMetricsKeepTheirResourceAndScope(t *testing.T) {
	metrics := pmetric.NewMetrics()
	var want, got []placed
	for r := range resources {
		resource := metrics.ResourceMetrics().AppendEmpty()
		fillResource(resource, fmt.Sprint(r))
		for s := range scopes {
			scope := resource.ScopeMetrics().AppendEmpty()
			fillScope(scope, fmt.Sprint(r, ".", s))
			for range itemsInScope {
				metric := scope.Metrics().AppendEmpty()
				metric.SetName(fmt.Sprint(len(want)))
				metric.SetDescription(padding)
				want = append(want, place(metric.Name(), resource, scope))
			}
		}
	}
	for _, piece := range splitMetrics(metrics) {
		require.LessOrEqual(t, (&pmetric.ProtoMarshaler{}).MetricsSize(piece), maxExportBytes)
		for _, resource := range piece.ResourceMetrics().All() {
			for _, scope := range resource.ScopeMetrics().All() {
				assert.NotZero(t, scope.Metrics().Len(), "splitting adds no empty scope")
				for _, metric := range scope.Metrics().All() {
					got = append(got, place(metric.Name(), resource, scope))
				}
			}
		}
	}
	assert.Equal(t, want, got)
}
