package requests

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/requests/dedupe"
	"github.com/otelcol-slo/otelcol-slo/internal/requests/stamp"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/unclaimed"
)

// chunk is how many requests are judged between two visits to the shared
// state: enough to make the locks cheap, few enough to stay in the CPU's cache.
const chunk = 128

// batch is the reusable memory of one goroutine's work on one batch.
type batch struct {
	*Intake
	now     time.Time
	results Results
	labels  *selector.Labels
	spans   source.SpanReader
	sampler unclaimed.Sampler

	// The route of the last item that took all its labels from the current resource.
	resourceRoute route
	routeKnown    bool

	resource pcommon.Resource
	// processID is a hash of the resource, once processKnown.
	processID    uint64
	processKnown bool
	// nested is true if the batch has a span that may be one of several for its call.
	nested bool

	// The arrays have an entry for each of the held requests.
	held         int
	requests     [chunk]source.Request
	fingerprints [chunk]dedupe.Fingerprint
	repeated     [chunk]bool
	// judgedEnd[i] is where the entries of requests[i] end in judged.
	judgedEnd [chunk]int
	// deferred[i] has the policies for which requests[i] waits for its server span, or for the other spans of its call.
	deferred  [chunk]route
	processes [chunk]uint64
	origins   [chunk]origin
	ends      [chunk]int64
	judged    []tally.Judged
	groups    []byte
}

// route is where an item's labels send it.
type route struct {
	policies selector.PolicySet
	group    []byte
}

func newBatch(in *Intake) *batch {
	return &batch{Intake: in, labels: in.schema.NewLabels(), spans: in.sources.NewSpanReader(in.WantIDs || in.joined != 0 || in.prefill != nil)}
}

func (in *Intake) begin(now time.Time) *batch {
	if in.Sink == nil && (in.joined != 0 || in.prefill != nil) { // With nothing to count there is no flush to do this.
		in.Settle(now, false)
	}
	b := in.batches.Get().(*batch)
	b.now, b.results = now, Results{}
	return b
}

func (b *batch) end() Results {
	b.count()
	if b.nested {
		b.countCalls(b.calls.Ready(), b.now)
	}
	b.nested, b.resource = false, pcommon.Resource{}
	results := b.results
	b.batches.Put(b)
	return results
}

func (b *batch) setResource(resource pcommon.Resource) {
	b.labels.SetResource(resource.Attributes())
	b.resource, b.routeKnown, b.processKnown = resource, false, false
}

// next is the request to read an item into. It is overwritten unless take follows.
func (b *batch) next() *source.Request { return &b.requests[b.held] }

func (b *batch) route(o *judge.Observation) route {
	if b.labels.WantsLengths() && o.InputTokens > 0 {
		b.labels.SetLength(selector.InputLength, o.InputTokens)
	}
	if b.labels.WantsLengths() && o.HasOutputTokens {
		b.labels.SetLength(selector.OutputLength, o.OutputTokens)
	}
	if b.routeKnown && !b.labels.OnItem() {
		return b.resourceRoute
	}
	r := route{policies: b.selector.Select(b.labels) & b.own}
	if r.policies != 0 {
		start := len(b.groups)
		b.groups = b.labels.AppendGroup(b.groups)
		r.group = b.groups[start:]
	}
	if !b.labels.OnItem() {
		b.resourceRoute, b.routeKnown = r, true
	}
	return r
}

// item is what take needs to know of a span or log record.
type item struct {
	attributes    pcommon.Map
	mayHaveStamps bool
	fingerprint   dedupe.Fingerprint
	// countedElsewhere is true if the item is one of several for its request: a stream's chunk, or a leg.
	countedElsewhere bool
}

// take judges and stamps the request that was read into next, and holds it for counting.
func (b *batch) take(r route, it item) {
	request := b.next()
	b.results.OfEngines = b.results.OfEngines || !request.Client
	// counting has the policies that count the request, and joining those of them that must wait for other spans.
	// joined is the observation for the policies that have criteria of both boundaries.
	counting, joining, joined := r.policies&^b.clientSide, selector.PolicySet(0), &request.Observation
	if request.Client {
		r.policies &= b.clientSide
		counting = r.policies
	}
	if b.joined != 0 {
		joining, joined = b.offerToJoin(request, counting, it.countedElsewhere)
	}
	if mayBeNested(request) && b.Sink != nil && counting != 0 {
		joining = counting
		b.processes[b.held], b.nested = b.process(), true
	}
	if b.clientSide != 0 {
		b.deferred[b.held] = route{joining, r.group}
	}
	if r.policies == 0 {
		b.noteUnmatched(request)
		return
	}
	first := r.policies.First()
	if counting != 0 {
		first = counting.First()
	}
	counting &^= joining
	if it.countedElsewhere {
		counting = 0
	}
	if b.Stamp && it.mayHaveStamps {
		stamp.Remove(it.attributes)
	}
	// A plain loop: with an iterator, this body would be a closure.
	for rest := r.policies; rest != 0; rest &= rest - 1 {
		i, o := rest.First(), &request.Observation
		if b.joined&selector.Only(i) != 0 {
			o = joined
		}
		j := judge.Request(b.policies[i].Policy, o)
		if b.Stamp && i == first {
			b.stampers[i].First(it.attributes, o, &j)
		} else if b.Stamp {
			b.stampers[i].Further(it.attributes, &j)
		}
		if counting&selector.Only(i) != 0 {
			// Filling the entry in place is faster than copying a new one there.
			b.judged = append(b.judged, tally.Judged{})
			entry := &b.judged[len(b.judged)-1]
			entry.Policy, entry.Group, entry.Request, entry.Judgement = i, r.group, request, j
		}
	}
	if b.Sink != nil {
		b.origins[b.held] = origin{b.resource, r.group, !request.Client && !it.countedElsewhere}
	}
	b.fingerprints[b.held], b.judgedEnd[b.held] = it.fingerprint, len(b.judged)
	b.held++
	if b.held == chunk {
		b.count()
	}
}

// offerToJoin returns the policies whose count must wait, and what is known so far for their stamps.
func (b *batch) offerToJoin(request *source.Request, counting selector.PolicySet, countedElsewhere bool) (selector.PolicySet, *judge.Observation) {
	switch {
	case countedElsewhere:
	case !request.Client:
		b.countHeld(b.waiting.addServer(request, b.now), b.now)
	case counting&b.joined == 0:
	case b.Sink == nil, request.Success == judge.Failed: // A failure is a miss whatever the engine saw.
		return 0, b.waiting.peek(request)
	default:
		return counting & b.joined, b.waiting.peek(request)
	}
	return 0, &request.Observation
}

func (b *batch) noteUnmatched(request *source.Request) {
	switch {
	case request.Client && b.clientSide == 0:
		b.results.Ignored++
		b.warnClients.Do(func() {
			b.Logger.Warn("A client's or a gateway's spans arrive, but no policy has a client criterion such as client.ttft or client.e2e, so they are not counted. This is said once")
		})
	case request.Client:
		b.results.Unmatched++
	default:
		b.results.Unmatched++
		b.warnUnmatched.Do(func() {
			b.Logger.Warn("No policy matches a request, so it is neither stamped nor counted; check match and conditions. This is said once",
				zap.Any("values_seen", b.selector.Seen(b.labels)))
		})
	}
}

// count hands the held requests to the sink, or to the join, less those seen before.
func (b *batch) count() {
	b.results.Judged += b.held
	if b.Seen != nil && b.held > 0 {
		b.dropRepeats()
	}
	if b.Finished != nil {
		b.reportFinished()
	}
	if b.Attributed != nil {
		b.reportAttributed()
	}
	clear(b.origins[:b.held]) // A pooled batch must not keep telemetry alive.
	if b.Sink != nil && len(b.judged) > 0 {
		b.Sink(b.judged, b.now)
	}
	for i := 0; b.clientSide != 0 && i < b.held; i++ {
		switch {
		case b.deferred[i].policies == 0 || b.repeated[i]:
		case mayBeNested(&b.requests[i]):
			b.addToCalls(i)
		default:
			b.countHeld(b.waiting.addClient(hold(&b.requests[i], b.deferred[i], b.now)), b.now)
		}
	}
	b.held, b.routeKnown = 0, false
	b.judged, b.groups = b.judged[:0], b.groups[:0]
}

// dropRepeats removes from judged the entries of the requests that were seen before.
func (b *batch) dropRepeats() {
	b.Seen.Check(b.fingerprints[:b.held], b.repeated[:], b.now)
	start, kept := 0, 0
	for i, end := range b.judgedEnd[:b.held] {
		switch {
		case b.repeated[i]:
			b.results.Judged--
			b.results.Duplicate++
		case kept == start:
			kept = end
		default:
			kept += copy(b.judged[kept:], b.judged[start:end])
		}
		start = end
		b.judgedEnd[i] = kept
	}
	b.judged = b.judged[:kept]
}
