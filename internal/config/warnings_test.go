package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestWarnings(t *testing.T) {
	limits := func(criteria string) string { return "policies: [{name: p, criteria: {" + criteria + "}}]\n" }
	dimensions := func(list string) string { return limits("server.ttft: 500ms") + "dimensions: [" + list + "]" }
	for yaml, want := range map[string]string{
		limits("server.ttft: 500m"):                                 "server.ttft: 500m is 500 minutes: write 500ms for milliseconds, or 30000s",
		limits("server.tpot: {max: 5m}"):                            "write 5ms",
		limits("client.e2e: 3000m"):                                 "write 3000ms",
		limits("server.e2e: 30m, server.ttft: 2m, client.e2e: 50h"): "",
		dimensions("job"):                                           "label job, which is also the exporter's own",
		dimensions("instance"):                                      "copy it to another name",
		dimensions("otel.scope.name"):                               "label otel_scope_name",
		dimensions("slo_outcome"):                                   `attribute "slo.outcome"`,
		dimensions("a.b, a_b"):                                      `dimension "a.b"`,
		dimensions("service.name, slo_source_service_name"):         `dimension "service.name"`,
		dimensions("__name__"):                                      "cannot be a Prometheus label",
		dimensions("service.name, service_name, job.id"):            "",
	} {
		warnings := config.Warnings(fixture.Config(t, yaml))
		if want == "" {
			assert.Empty(t, warnings, yaml)
		} else if assert.Len(t, warnings, 1, yaml) {
			assert.Contains(t, warnings[0], want)
		}
	}
}
