package collector

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
)

// Instruments are the component's own telemetry, which its metadata.yaml describes.
type Instruments struct {
	Items, EnginePoints, Late, Overflow, FailedFlushes metric.Int64Counter
	Groups                                             metric.Int64Gauge
}

func byResult(result string) []metric.AddOption {
	return []metric.AddOption{metric.WithAttributeSet(attribute.NewSet(attribute.String("result", result)))}
}

var itemResults = [...][]metric.AddOption{byResult("judged"), byResult("unmatched"), byResult("ignored"), byResult("duplicate")}

// startAtZero makes "nothing arrives" a series that an alert can see.
func (i *Instruments) startAtZero(ctx context.Context) {
	for _, result := range itemResults {
		i.Items.Add(ctx, 0, result...)
	}
	for result := range scrape.NumPointResults {
		i.EnginePoints.Add(ctx, 0, byResult(result.String())...)
	}
	for _, counter := range []metric.Int64Counter{i.Late, i.Overflow, i.FailedFlushes} {
		counter.Add(ctx, 0)
	}
	i.Groups.Record(ctx, 0)
}

func (i *Instruments) recordItems(ctx context.Context, r requests.Results) {
	for result, count := range [...]int{r.Judged, r.Unmatched, r.Ignored, r.Duplicate} {
		if count > 0 {
			i.Items.Add(ctx, int64(count), itemResults[result]...)
		}
	}
}

func (i *Instruments) recordCounted(ctx context.Context, late, overflowed int) {
	if late > 0 {
		i.Late.Add(ctx, int64(late))
	}
	if overflowed > 0 {
		i.Overflow.Add(ctx, int64(overflowed))
	}
}

func (i *Instruments) recordEnginePoints(ctx context.Context, counts scrape.PointCounts) {
	for result := range scrape.NumPointResults {
		if counts[result] > 0 {
			i.EnginePoints.Add(ctx, counts[result], byResult(result.String())...)
		}
	}
}
