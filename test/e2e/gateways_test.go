//go:build e2e

package e2e

import (
	"regexp"
	"testing"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// scrapeExample runs an example against a server that is idle at first, and then shows the page.
func scrapeExample(t *testing.T, example, variable, page string) *collectortest.Stage {
	idle := regexp.MustCompile(`(?m) [\d.]+$`).ReplaceAllString(page, " 0")
	s := collectortest.New(t)
	s.Env = []string{"SCRAPE_INTERVAL=200ms", variable + "=" + collectortest.NewEngine(t, []string{idle, page}).Address}
	s.Start(collectortest.Example(t, example+".yaml"), collectortest.Quick)
	return s
}

func TestGatewayExamples(t *testing.T) {
	t.Parallel()
	const result = "slo.engine.requests slo.engine.result="
	for name, want := range map[string]figures{
		"dynamo":           {result + "failed gen_ai.request.model=toy": 3, result + "rejected": 5, result + "abandoned": 2},
		"envoy-ai-gateway": {result + "failed gen_ai.request.model=toy": 8},
		"agentgateway":     {result + "failed route=default/chat": 3, result + "rejected": 5},
		"llm-d":            {result + "failed gen_ai.request.model=toy": 3, result + "rejected": 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want[result+"finished"], want["slo.aggregate.observations slo.criterion.key=client.ttft slo.criterion.outcome=pass"] = 10, 8
			scrapeExample(t, name, "GATEWAY_ADDRESS", fixture.Read(t, "made-up/gateways", name, "page.prom")).Await(want)
		})
	}
}

func TestNIMExample(t *testing.T) {
	t.Parallel()
	s := scrapeExample(t, "nim", "ENGINE_ADDRESS", fixture.Read(t, "faults/unprefixed/nim/page.txt"))
	s.Await(figures{"slo.engine.requests slo.engine.result=finished": 10, "slo.aggregate.observations slo.criterion.outcome=pass": 8})
}
