package collector

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/requests"
)

// received counts what has arrived since the start, so that a status page without figures can say why.
type received struct {
	judged, unmatched, ignored, duplicate, late        atomic.Int64
	metricBatches, enginePoints, unmatchedEnginePoints atomic.Int64
}

func (c *core) recordItems(ctx context.Context, results requests.Results) {
	c.received.judged.Add(int64(results.Judged))
	c.received.unmatched.Add(int64(results.Unmatched))
	c.received.ignored.Add(int64(results.Ignored))
	c.received.duplicate.Add(int64(results.Duplicate))
	c.settings.Instruments.recordItems(ctx, results)
}

func (c *core) recordEnginePoints(counts scrape.PointCounts) {
	if counts[scrape.Used]+counts[scrape.Unmatched] > 0 {
		c.lastScrapes.engine.set(time.Now())
	}
	c.received.enginePoints.Add(counts[scrape.Used])
	c.received.unmatchedEnginePoints.Add(counts[scrape.Unmatched])
	c.settings.Instruments.recordEnginePoints(context.Background(), counts)
}

func (r *received) copy() status.Received {
	return status.Received{
		Judged: r.judged.Load(), Unmatched: r.unmatched.Load(), Ignored: r.ignored.Load(), Duplicate: r.duplicate.Load(), Late: r.late.Load(),
		MetricBatches: r.metricBatches.Load(), EnginePoints: r.enginePoints.Load(), UnmatchedEnginePoints: r.unmatchedEnginePoints.Load(),
	}
}

// statusHost is a host that takes the page's handler, so that no port is opened. A fake clock stands still while a socket waits.
type statusHost interface{ MountStatus(http.Handler) }

func (c *core) serveStatus(ctx context.Context, host component.Host) (err error) {
	if !c.cfg.Status.HasValue() {
		return nil
	}
	source := &status.Source{
		Config: c.cfg, Policies: c.policies, Snapshot: c.snapshot, Received: c.received.copy,
		Collector: status.Collector{Component: c.name(), InstanceID: c.instanceID(), Started: c.started.UTC()},
		Requests:  c.requests.Timeline,
		Engines:   c.engines.Timeline,
	}
	if own, mounts := host.(statusHost); mounts {
		own.MountStatus(source.Handler())
		return nil
	}
	if c.page, err = status.Serve(ctx, host, c.settings.Telemetry, source); err != nil {
		return fmt.Errorf("status: %w", err)
	}
	return nil
}
