package requests

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

func (in *Intake) traces(ctx context.Context, traces ptrace.Traces, now time.Time) Results {
	b := in.begin(now)
	for _, resource := range traces.ResourceSpans().All() {
		b.setResource(resource.Resource())
		for _, scope := range resource.ScopeSpans().All() {
			b.spans.SetScope(resource, scope)
			for _, span := range scope.Spans().All() {
				b.span(ctx, resource, scope, span)
			}
		}
	}
	return b.end()
}

func (b *batch) span(ctx context.Context, resource ptrace.ResourceSpans, scope ptrace.ScopeSpans, span ptrace.Span) {
	request := b.next()
	isRequest := b.spans.Read(span, b.labels, request)
	if err := b.spans.TakeError(); err != nil {
		b.noteConditionError(zap.String("of", "sources"), err)
	}
	if !isRequest {
		b.results.Ignored++
		if !b.spans.Claimed() && b.sampler.Picks(span) {
			b.Unclaimed.Span(resource.Resource(), scope.Scope(), span)
		}
		return
	}
	if b.WantIDs {
		b.identify(request, span.Attributes())
	}
	r := b.route(&request.Observation)
	for i := range (r.policies & b.conditional).All() {
		holds, err := b.policies[i].Conditions.Hold(ctx, resource, scope, span)
		if err != nil {
			b.noteConditionError(zap.String("policy", b.policies[i].Name), err)
		}
		if !holds {
			r.policies &^= selector.Only(i)
		}
	}
	if !request.Client && b.unjoined.Wants(request) {
		b.lookForLegs(request, r)
	}
	b.takeItem(r, item{attributes: span.Attributes(), mayHaveStamps: b.spans.MayHaveStamps(), fingerprint: dedupe.OfSpan(request.TraceID, request.SpanID)})
}

func (b *batch) noteConditionError(whose zap.Field, err error) {
	b.results.ConditionErrors++
	b.warnConditions.Do(func() {
		b.Logger.Warn("A condition could not be evaluated on a span, and counts as false. This is said once", whose, zap.Error(err))
	})
}
