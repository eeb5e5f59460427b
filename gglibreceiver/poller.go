package gglibreceiver

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/receiver"

	"github.com/otelcol-slo/otelcol-slo/gglibreceiver/internal/metadata"
)

type poller struct {
	cfg       *Config
	telemetry component.TelemetrySettings
	metrics   *metadata.MetricsBuilder
	client    *http.Client
	url       *url.URL

	// What the last status listed is sent once more, as zero, or its last level would linger.
	lastModels []string
	lastState  string
}

func newPoller(cfg *Config, set receiver.Settings) *poller {
	return &poller{cfg: cfg, telemetry: set.TelemetrySettings, metrics: metadata.NewMetricsBuilder(cfg.Builder, set)}
}

func (p *poller) start(ctx context.Context, host component.Host) (err error) {
	if p.url, err = p.cfg.statusURL(); err != nil {
		return err
	}
	if p.client, err = p.cfg.Client.ToClient(ctx, host.GetExtensions(), p.telemetry); err != nil {
		return err
	}
	// Configured headers, and so a token, would follow a redirect to any host.
	p.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return nil
}

func (p *poller) shutdown(context.Context) error {
	if p.client != nil {
		p.client.CloseIdleConnections()
	}
	return nil
}

func (p *poller) scrape(ctx context.Context) (pmetric.Metrics, error) {
	status, err := p.fetch(ctx)
	if err != nil {
		return pmetric.NewMetrics(), fmt.Errorf("gglib at %s: %w", p.url.Host, err)
	}
	now := pcommon.NewTimestampFromTime(time.Now())
	p.recordModels(status, now)
	p.metrics.RecordGglibAdmissionsDataPoint(now, status.Admissions)
	p.metrics.RecordGglibSwapsDataPoint(now, status.Swaps)
	state := status.SecondarySlot.State
	if p.lastState != "" && p.lastState != state {
		p.metrics.RecordGglibSecondarySlotStateDataPoint(now, 0, p.lastState)
	}
	if p.lastState = state; state != "" {
		p.metrics.RecordGglibSecondarySlotStateDataPoint(now, 1, state)
	}
	resource := p.metrics.NewResourceBuilder()
	resource.SetServiceInstanceID(p.url.Host)
	return p.metrics.Emit(metadata.WithResource(resource.Emit())), nil
}

func (p *poller) recordModels(status *admission, now pcommon.Timestamp) {
	type model struct {
		running, waiting      int64
		oldestWait, loadedFor float64
		loaded                bool
	}
	models := map[string]model{}
	for _, slot := range status.Slots {
		m := models[slot.Model]
		m.running, m.loaded, m.loadedFor = m.running+int64(slot.InFlight), true, max(m.loadedFor, float64(slot.ResidentFor))
		models[slot.Model] = m
	}
	for _, queue := range status.Queued {
		m := models[queue.Model]
		m.waiting, m.oldestWait = m.waiting+int64(queue.Waiting), max(m.oldestWait, float64(queue.OldestWaitMS)/1000)
		models[queue.Model] = m
	}
	listed := slices.Collect(maps.Keys(models))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, p.lastModels)))) {
		m := models[name]
		p.metrics.RecordGglibRequestsRunningDataPoint(now, m.running, name)
		p.metrics.RecordGglibRequestsWaitingDataPoint(now, m.waiting, name)
		p.metrics.RecordGglibQueueOldestWaitDataPoint(now, m.oldestWait, name)
		if m.loaded {
			p.metrics.RecordGglibModelResidentTimeDataPoint(now, m.loadedFor, name)
		}
	}
	p.lastModels = listed
}
