//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func TestTenantsByRequestID(t *testing.T) {
	t.Parallel()
	ttftLimits := map[string]float64{"everyone": 2, "acme": 0.5, "globex": 1}
	// The recorded requests take these ids in turn.
	callers := []struct {
		id       string
		policies []string
	}{
		{"chatcmpl-acme.7f3a", []string{"everyone", "acme"}},
		{"cmpl-acme.7f3a-0", []string{"everyone", "acme"}},
		{"chatcmpl-globex.7f3a", []string{"everyone", "globex"}},
		{"chatcmpl-globex.x-acme.7f3a", []string{"everyone", "globex"}},
		{"chatcmpl-acme-labs.7f3a", []string{"everyone"}},
		{"chatcmpl-not-acme.7f3a", []string{"everyone"}},
		{"resp_7f3a_0", []string{"everyone"}},
	}
	want, sent := figures{}, 0
	batches := fixture.Batches(t, "incident")
	for i, batch := range batches {
		batches[i] = fixture.Edit(batch, func(span ptrace.Span) {
			caller := callers[sent%len(callers)]
			sent++
			span.Attributes().PutStr("gen_ai.request.id", caller.id)
			ttft, _ := span.Attributes().Get("gen_ai.latency.time_to_first_token")
			for _, policy := range caller.policies {
				outcome := "met"
				if ttft.Double() > ttftLimits[policy] {
					outcome = "missed"
				}
				want["slo.requests slo.policy.name="+policy+" slo.outcome="+outcome]++
				if policy != "everyone" {
					want["slo.offered.requests slo.policy.name="+policy+" slo.outcome="+outcome]++
				}
			}
		})
	}
	require.Contains(t, want, "slo.requests slo.policy.name=acme slo.outcome=met")
	require.Contains(t, want, "slo.requests slo.policy.name=acme slo.outcome=missed")

	engine := collectortest.NewEngine(t, fixture.Pages(t, "incident"))
	s := collectortest.New(t)
	s.Env = []string{"SCRAPE_INTERVAL=300ms", "ENGINE_ADDRESS=" + engine.Address}
	s.Start(collectortest.Example(t, "tenants.yaml"), collectortest.Quick)
	s.Send(batches...)
	s.Await(want)
	require.True(t, loopback.Eventually(func() bool { return s.Metrics.Sum("slo.engine.requests slo.policy.name=everyone") > 0 }))
	assert.Empty(t, s.Metrics.Find("slo.engine.requests slo.policy.name=acme"), "the engine's metrics name no tenant")
}

func TestTenantsFromLiteLLM(t *testing.T) {
	t.Parallel()
	// The recording has no teams. Its calls become acme's, and globex gets the same answers with none of the failures.
	teamless := regexp.MustCompile(`(?m)^litellm_.*team_alias="None".*\n`)
	pages := fixture.Pages(t, "litellm")
	for i, page := range pages {
		pages[i] = teamless.ReplaceAllStringFunc(page, func(series string) string {
			of := func(team string) string {
				return strings.Replace(series, `team_alias="None"`, `team_alias="`+team+`"`, 1)
			}
			if strings.Contains(series, "_failed_") {
				return of("acme")
			}
			return of("acme") + of("globex")
		})
	}
	s := collectortest.New(t)
	s.Env = []string{"SCRAPE_INTERVAL=300ms", "GATEWAY_ADDRESS=" + serveAsNewborn(t, pages)}
	s.Start(collectortest.Example(t, "tenants-litellm.yaml"), collectortest.Quick)
	const results = "slo.engine.requests slo.policy.name=everyone gen_ai.request.model=chat "
	const ttft = "slo.aggregate.observations slo.policy.name=acme slo.criterion.key=client.ttft "
	s.Await(figures{
		results + "team_alias=acme slo.engine.result=finished":   8,
		results + "team_alias=acme slo.engine.result=rejected":   6,
		results + "team_alias=globex slo.engine.result=finished": 8,
		results + "team_alias=globex slo.engine.result=rejected": 0,
		ttft + "slo.criterion.outcome=pass":                      4,
		ttft + "slo.criterion.outcome=fail":                      2,
	})
}
