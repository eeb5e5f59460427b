package requests

import (
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/legs"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// SplitLegs returns the policies that count the prefill and decode legs of a request as requests of their own.
func (in *Intake) SplitLegs(now time.Time) selector.PolicySet {
	policies := in.unjoined.Policies(now)
	for _, other := range in.others {
		policies |= other.SplitLegs(now)
	}
	return policies
}

// takeItem is take, except that a request which may be one of two legs goes through the join.
func (b *batch) takeItem(r route, it item) {
	if b.prefill != nil && !b.next().Client && !it.countedElsewhere {
		b.takeLeg(r, it)
	} else {
		b.take(r, it)
	}
}

func (b *batch) takeLeg(r route, it item) {
	request := b.next()
	leg := b.legOf(request, r, it)
	if b.legs.IsWhole(leg) {
		b.take(r, it)
		return
	}
	if !leg.Prefill {
		request.Observation = b.legs.Peek(leg)
	}
	repeated := b.seenBefore(it.fingerprint, b.now)
	if !repeated {
		if b.Finished != nil && r.policies != 0 {
			b.Finished(b.resource.Attributes(), r.group, []int64{request.End})
		}
		b.countLegs(b.legs.Add(leg, b.now), b.now)
	}
	if r.policies != 0 && repeated {
		b.results.Judged--
		b.results.Duplicate++
	}
	switch {
	case !leg.Prefill:
		b.take(r, item{attributes: it.attributes, mayHaveStamps: it.mayHaveStamps, countedElsewhere: true})
	case r.policies != 0: // It is judged with its decode leg, which carries the stamp.
		b.results.Judged++
		b.results.OfEngines = true
	default:
		b.results.Ignored++
	}
}

func (b *batch) legOf(request *source.Request, r route, it item) *legs.Leg {
	h := hold(request, r, b.now)
	leg := &legs.Leg{
		Request: h.request, Group: h.route.group, Span: it.fingerprint, Engine: b.process(),
		Prefill: b.prefill.Select(b.labels) != 0, Labelled: b.prefill.HasAll(b.labels),
	}
	if b.Sink != nil {
		leg.Policies = r.policies &^ b.clientSide
	}
	if request.JoinID != "" { // Otherwise the id is the engine's own, and means nothing to another.
		leg.ID = dedupe.None.With(request.ID)
	}
	return leg
}

func (in *Intake) countLegs(due []*legs.Leg, now time.Time) {
	for _, leg := range due {
		in.countServer(&held{leg.Request, route{leg.Policies, leg.Group}, now}, now)
	}
}

// lookForLegs warns if the span is a leg that the settings do not join.
func (b *batch) lookForLegs(request *source.Request, r route) {
	id := b.spans.RequestID()
	if id == "" || (b.prefill != nil && b.prefill.Select(b.labels) != 0) {
		return
	}
	sighting := legs.Sighting{ID: dedupe.None.With(id), Engine: b.process(), Policies: r.policies &^ b.clientSide}
	if request.OutputTokens == 1 {
		sighting.Key, sighting.Value = roleAttribute(b.resource.Attributes())
	}
	if prefill, found := b.unjoined.See(request, sighting, b.now); found {
		b.warnLegs.Do(func() {
			b.Logger.Warn(fmt.Sprintf("Prefill and decode run on separate engines, so each request counts twice, and each time only in part. "+
				"Select all the prefill engines, as with prefill: {%[1]s: %[2]q}, or --prefill %[1]s=%[2]q in sloctl. This is said once",
				prefill.Key, selector.Clean(prefill.Value)))
		})
	}
}

// roleAttribute picks the attribute that is likeliest to tell prefill engines from others.
func roleAttribute(resource pcommon.Map) (key, value string) {
	for _, key := range [...]string{"llm-d.ai/role", "role", "k8s.deployment.name", "k8s.pod.name", "service.instance.id"} {
		if value, found := resource.Get(key); found {
			return key, value.AsString()
		}
	}
	return "role", "prefill"
}
