// Package bench compares the processor with stock components that do part of
// its job. It is a module of its own to keep them out of the product's.
package bench

import (
	"context"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/connector/signaltometricsconnector"
	"github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

func start(tb testing.TB, components ...component.Component) (stop func()) {
	for _, c := range components {
		require.NoError(tb, c.Start(tb.Context(), componenttest.NewNopHost()))
	}
	return func() {
		for _, c := range components {
			require.NoError(tb, c.Shutdown(context.Background()))
		}
	}
}

func consuming(tb testing.TB, next consumer.Traces) func(ptrace.Traces) {
	return func(traces ptrace.Traces) { require.NoError(tb, next.ConsumeTraces(tb.Context(), traces)) }
}

// ours has the default settings, and a metrics pipeline.
func ours(tb testing.TB, out consumer.Metrics) (consume func(ptrace.Traces), stop func()) {
	factory, cfg := sloprocessor.NewFactory(), fixture.Config(tb, "policies: ["+fixture.BenchPolicy+"]")
	settings := processortest.NewNopSettings(factory.Type())
	traces, err := factory.CreateTraces(tb.Context(), settings, cfg, consumertest.NewNop())
	require.NoError(tb, err)
	metrics, err := factory.CreateMetrics(tb.Context(), settings, cfg, out)
	require.NoError(tb, err)
	return consuming(tb, traces), start(tb, traces, metrics)
}

// stock is the part of stock.yaml that each span goes through.
func stock(tb testing.TB, out consumer.Metrics) (consume func(ptrace.Traces), stop func()) {
	configure := func(factory component.Factory, key string) component.Config {
		file, err := confmaptest.LoadConf("stock.yaml")
		require.NoError(tb, err)
		section, err := file.Sub(key)
		require.NoError(tb, err)
		cfg := factory.CreateDefaultConfig()
		require.NoError(tb, section.Unmarshal(cfg))
		return cfg
	}
	counter, stamper := signaltometricsconnector.NewFactory(), transformprocessor.NewFactory()
	count, err := counter.CreateTracesToMetrics(tb.Context(), connectortest.NewNopSettings(counter.Type()), configure(counter, "connectors::signal_to_metrics"), out)
	require.NoError(tb, err)
	stamp, err := stamper.CreateTraces(tb.Context(), processortest.NewNopSettings(stamper.Type()), configure(stamper, "processors::transform/slo"), count)
	require.NoError(tb, err)
	return consuming(tb, stamp), start(tb, stamp, count)
}

// floor is the least that any processor could do: read four attributes and write two.
func floor(traces ptrace.Traces) {
	for span := range walk.Spans(traces) {
		attributes, sum := span.Attributes(), 0.0
		for _, key := range [...]string{fixture.TTFT, fixture.E2E, fixture.Queue, fixture.Output} {
			if value, found := attributes.Get(key); found {
				sum += value.Double()
			}
		}
		verdict := "criteria_met"
		if sum > 10 {
			verdict = "criteria_missed"
		}
		attributes.PutStr("slo.policy.name", "interactive")
		attributes.PutStr("slo.verdict", verdict)
	}
}

// The comparison means something only if both do the same job.
func TestBothPipelinesCountAlike(t *testing.T) {
	workload := fixture.NewWorkload(t, "overload", nil)
	var fromOurs, fromStock metricsink.Sink
	consume, stop := ours(t, &fromOurs)
	consume(workload.Next())
	stop()
	consume, stop = stock(t, &fromStock)
	consume(workload.Next())
	stop()
	require.Positive(t, fromOurs.Sum("slo.requests slo.outcome=met"))
	require.Equal(t, fromStock.Sum("slo.requests slo.verdict=criteria_met"), fromOurs.Sum("slo.requests slo.outcome=met"))
	require.Equal(t, fromStock.Sum("slo.requests slo.verdict=criteria_missed"), fromOurs.Sum("slo.requests slo.outcome=missed"))
}

// In steady every span meets the policy; in overload nine in ten miss it.
func BenchmarkAgainstStock(b *testing.B) {
	for _, run := range []string{"steady", "overload"} {
		b.Run(run, func(b *testing.B) {
			workload := fixture.NewWorkload(b, run, nil)
			consumeOurs, stopOurs := ours(b, consumertest.NewNop())
			defer stopOurs()
			consumeStock, stopStock := stock(b, consumertest.NewNop())
			defer stopStock()
			meters := fixture.Race(b, fixture.Runner{Workloads: []fixture.Workload{workload}, Consume: consumeOurs},
				fixture.Runner{Workloads: []fixture.Workload{workload}, Consume: consumeStock},
				fixture.Runner{Workloads: []fixture.Workload{workload}, Consume: floor})
			for i, name := range []string{"ours", "stock", "floor"} {
				b.ReportMetric(meters[i].Nanoseconds, name+"-ns/span")
				b.ReportMetric(meters[i].Allocations, name+"-allocs/span")
			}
			b.ReportMetric(meters[1].Nanoseconds/meters[0].Nanoseconds, "stock/ours")
			b.ReportMetric(meters[0].Nanoseconds/meters[2].Nanoseconds, "ours/floor")
		})
	}
}
