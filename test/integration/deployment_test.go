package integration

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/otlptranslator"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/memoryhost"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

const (
	prometheusInterval = 15 * time.Second
	// firstScrape puts each of Prometheus's scrapes at the worst time: just before a flush.
	firstScrape = prometheusInterval - 100*time.Millisecond
	// metricExpiration is how long the Prometheus exporter keeps a series that is not written again.
	metricExpiration = 5 * time.Minute
)

// exposed is a series on a Collector's Prometheus page.
type exposed struct {
	labels  labels.Labels
	value   float64
	written time.Time
}

// scrapeRound is what Prometheus read from all Collectors at one time, by the text of each series.
type scrapeRound struct {
	at     time.Duration
	series map[string]exposed
}

// deployment is Collectors under a fake clock, and a Prometheus that scrapes them.
type deployment struct {
	t        *testing.T
	settings string
	start    time.Time
	running  map[string]*inProcess
	// hosts are Prometheus's targets, and have the storage that outlives a restart.
	hosts  map[string]*memoryhost.Host
	rounds []scrapeRound
}

// inProcess is a Collector: the processor in a traces and a metrics pipeline, before a Prometheus exporter.
type inProcess struct {
	name    string
	traces  processor.Traces
	metrics processor.Metrics
	page    map[string]exposed
}

// deploy lets play feed Collectors that have the processor's settings, and returns what Prometheus scraped.
func deploy(t *testing.T, settings string, play func(*deployment)) (rounds []scrapeRound) {
	synctest.Test(t, func(t *testing.T) {
		d := &deployment{t: t, settings: settings, start: time.Now(), running: map[string]*inProcess{}, hosts: map[string]*memoryhost.Host{}}
		defer func() {
			for name := range d.running {
				d.stop(name)
			}
		}()
		play(d)
		rounds = d.rounds
	})
	return rounds
}

// runUntil lets time pass, in which Prometheus scrapes.
func (d *deployment) runUntil(end time.Duration) {
	for at := firstScrape + time.Duration(len(d.rounds))*prometheusInterval; at <= end; at += prometheusInterval {
		d.sleepUntil(at)
		round := scrapeRound{at, map[string]exposed{}}
		for name := range d.hosts {
			up := exposed{labels: targetLabels("up", name), written: time.Now()}
			if c := d.running[name]; c != nil {
				up.value = 1
				maps.Copy(round.series, c.page)
			}
			round.series[up.labels.String()] = up
		}
		maps.DeleteFunc(round.series, func(_ string, s exposed) bool { return time.Since(s.written) > metricExpiration })
		d.rounds = append(d.rounds, round)
	}
	d.sleepUntil(end)
}

func (d *deployment) sleepUntil(at time.Duration) {
	time.Sleep(time.Until(d.start.Add(at)))
	synctest.Wait()
}

// collector starts the named one, unless it runs.
func (d *deployment) collector(name string) *inProcess {
	if c := d.running[name]; c != nil {
		return c
	}
	if d.hosts[name] == nil {
		d.hosts[name] = memoryhost.New()
	}
	c := &inProcess{name: name, page: map[string]exposed{}}
	ctx, factory := d.t.Context(), sloprocessor.NewFactory()
	cfg, set := fixture.Config(d.t, d.settings), processortest.NewNopSettings(factory.Type())
	exporter, err := consumer.NewMetrics(c.export)
	require.NoError(d.t, err)
	c.traces, err = factory.CreateTraces(ctx, set, cfg, consumertest.NewNop())
	require.NoError(d.t, err)
	c.metrics, err = factory.CreateMetrics(ctx, set, cfg, exporter)
	require.NoError(d.t, err)
	require.NoError(d.t, c.traces.Start(ctx, d.hosts[name]))
	require.NoError(d.t, c.metrics.Start(ctx, d.hosts[name]))
	d.running[name] = c
	return c
}

// stop ends a Collector, whose last flush Prometheus never sees.
func (d *deployment) stop(name string) {
	if c := d.running[name]; c != nil {
		require.NoError(d.t, c.traces.Shutdown(d.t.Context()))
		require.NoError(d.t, c.metrics.Shutdown(d.t.Context()))
		delete(d.running, name)
	}
}

// remove ends a Collector, and takes it from Prometheus's targets.
func (d *deployment) remove(name string) {
	d.stop(name)
	delete(d.hosts, name)
}

func targetLabels(metric, collector string) labels.Labels {
	return labels.FromStrings("__name__", metric, "job", "collectors", "instance", collector)
}

// prometheusNames has what the exporter calls each of the processor's metrics.
var prometheusNames = func() map[string]string {
	namer, names := otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes), map[string]string{}
	for _, m := range metrics.All {
		metric := otlptranslator.Metric{Name: m.Name, Unit: m.Unit, Type: otlptranslator.MetricTypeGauge}
		if m.Counter {
			metric.Type = otlptranslator.MetricTypeMonotonicCounter
		}
		name, err := namer.Build(metric)
		if err != nil {
			panic(err)
		}
		names[m.Name] = name
	}
	return names
}()

// export keeps the processor's own metrics. Of the scrapes that pass through, it keeps up, which rules may take for the Collector's.
func (c *inProcess) export(_ context.Context, batch pmetric.Metrics) error {
	for _, resource := range batch.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			for _, metric := range scope.Metrics().All() {
				name, own := prometheusNames[metric.Name()]
				series := targetLabels(name, c.name)
				if engine, found := resource.Resource().Attributes().Get("service.instance.id"); found && metric.Name() == "up" {
					series = labels.NewBuilder(targetLabels("up", c.name)).Set("exported_instance", engine.AsString()).Labels()
				} else if !own {
					continue
				}
				for _, point := range walk.Numbers(metric).All() {
					if err := c.expose(series, point); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (c *inProcess) expose(target labels.Labels, point pmetric.NumberDataPoint) error {
	var namer otlptranslator.LabelNamer
	builder := labels.NewBuilder(target)
	for key, value := range point.Attributes().All() {
		label, err := namer.Build(key)
		if err != nil {
			return err
		}
		builder.Set(label, value.AsString())
	}
	series := builder.Labels()
	if point.Flags().NoRecordedValue() {
		delete(c.page, series.String())
	} else {
		c.page[series.String()] = exposed{series, point.DoubleValue() + float64(point.IntValue()), time.Now()}
	}
	return nil
}
