package requests

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Record counts a request from a client's own records, to which nothing more will be joined.
// Its attributes choose its group and policies. Policies with no client criterion take it only if it has its server span's values.
func (in *Intake) Record(request *source.Request, attributes pcommon.Map, joined bool, now time.Time) {
	for _, other := range in.others {
		other.Record(request, attributes, joined, now)
	}
	b := in.begin(now)
	defer b.end()
	b.setResource(pcommon.NewResource())
	b.labels.SetItem(attributes)
	r := b.route(&request.Observation)
	r.policies &^= in.conditional
	if !joined {
		r.policies &= in.clientSide
	}
	in.countHeld([]*held{{*request, r, now}}, now)
}
