package requests

import (
	"bytes"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// origin is the engine and the group of a held request.
type origin struct {
	resource pcommon.Resource
	group    []byte
	// ended is false for a client's request, and for one that is counted elsewhere.
	ended bool
}

func (o *origin) same(other *origin) bool {
	return o.resource == other.resource && bytes.Equal(o.group, other.group)
}

// reportFinished passes on the end times of the held requests, in runs of one origin.
func (b *batch) reportFinished() {
	var run *origin
	ends := b.ends[:0]
	for i := range b.held {
		next := &b.origins[i]
		if !next.ended || b.repeated[i] {
			continue
		}
		if run != nil && !run.same(next) {
			b.Finished(run.resource.Attributes(), run.group, ends)
			ends = ends[:0]
		}
		run = next
		ends = append(ends, b.requests[i].End)
	}
	if run != nil {
		b.Finished(run.resource.Attributes(), run.group, ends)
	}
}

// reportAttributed passes on the judgements, in runs of one resource.
func (b *batch) reportAttributed() {
	start := 0
	for i, end := range b.judgedEnd[:b.held] {
		resource := b.origins[i].resource
		if end > start && (i+1 == b.held || b.origins[i+1].resource != resource) {
			b.Attributed(resource.Attributes(), b.judged[start:end], b.now)
			start = end
		}
	}
}
