package sloprocessor_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

// A processor that is configured in Go judges two vLLM requests.
func Example() {
	factory := sloprocessor.NewFactory()
	cfg := factory.CreateDefaultConfig().(*sloprocessor.Config)
	cfg.Detail = sloprocessor.DetailFull
	cfg.Policies = []sloprocessor.Policy{{
		Name:             "chat",
		AttainmentTarget: new(0.99),
		Criteria:         map[string]sloprocessor.Criterion{"server.ttft": {Max: 500 * time.Millisecond}},
	}}
	if err := cfg.Validate(); err != nil {
		log.Fatal(err)
	}

	ctx, next := context.Background(), &consumertest.TracesSink{}
	slo, err := factory.CreateTraces(ctx, processortest.NewNopSettings(factory.Type()), cfg, next)
	if err != nil {
		log.Fatal(err)
	}
	if err := slo.Start(ctx, componenttest.NewNopHost()); err != nil {
		log.Fatal(err)
	}
	for _, seconds := range []float64{0.2, 0.9} {
		traces := ptrace.NewTraces()
		span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		span.SetName("llm_request")
		span.Attributes().PutDouble("gen_ai.latency.time_to_first_token", seconds)
		if err := slo.ConsumeTraces(ctx, traces); err != nil {
			log.Fatal(err)
		}
	}
	if err := slo.Shutdown(ctx); err != nil {
		log.Fatal(err)
	}

	for _, traces := range next.AllTraces() {
		stamps := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Attributes().AsRaw()
		fmt.Println(stamps["slo.policy.name"], stamps["slo.verdict"])
	}
	// Output:
	// chat criteria_met
	// chat criteria_missed
}
