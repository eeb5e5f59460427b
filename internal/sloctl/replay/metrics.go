package replay

import (
	"context"
	"crypto/rand"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"google.golang.org/grpc"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// runKey makes each replay's engines new ones, as fresh trace ids do its spans.
const runKey = "sloctl.replay.id"

var runID = rand.Text()

// AddScrapes adds Prometheus scrapes. Call it after adding the spans: they place scrapes that have no time.
func (r *Recording) AddScrapes(scrapes []*capture.Scrape, warn func(string)) error {
	first, last := time.Now(), time.Now()
	if r.lastSpan != 0 {
		first, last = r.firstSpan.AsTime(), r.lastSpan.AsTime()
	}
	for s, err := range capture.Snapshots(capture.Order(scrapes, first, last, warn)) {
		if err != nil {
			return err
		}
		r.AddMetrics(s.Metrics)
	}
	return nil
}

// AddMetrics adds a batch of metrics, which the recording then owns.
func (r *Recording) AddMetrics(metrics pmetric.Metrics) {
	if metrics.DataPointCount() == 0 {
		return
	}
	r.Scrapes++
	for _, resource := range metrics.ResourceMetrics().All() {
		resource.Resource().Attributes().PutStr(runKey, runID)
	}
	for _, piece := range splitMetrics(metrics) {
		r.addExportOfMetrics(piece)
	}
}

func (r *Recording) addExportOfMetrics(metrics pmetric.Metrics) {
	r.batches = append(r.batches, batch{walk.Latest(metrics), func(ctx context.Context, to *grpc.ClientConn, retime retimer) error {
		walk.Points(metrics, func(p walk.Point) {
			p.SetStartTimestamp(retime(p.StartTimestamp()))
			p.SetTimestamp(retime(p.Timestamp()))
		})
		_, err := pmetricotlp.NewGRPCClient(to).Export(ctx, pmetricotlp.NewExportRequestFromMetrics(metrics))
		return err
	}})
}

func (r *Recording) noteSpanEnd(end pcommon.Timestamp) {
	if end != 0 && (r.firstSpan == 0 || end < r.firstSpan) {
		r.firstSpan = end
	}
	r.lastSpan = max(r.lastSpan, end)
}
