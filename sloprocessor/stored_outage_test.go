package sloprocessor

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/state"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// outageFixture is of format 2, with the fields for availability and for held requests. One model's only pod
// served two requests a second for a minute, and has been gone for another. A second model's queue has starved for as long.
const outageFixture = "testdata/state-v2-outage.bin"

const (
	goneOutage     = "slo.engine.outage gen_ai.request.model=m"
	starvedOverdue = "slo.engine.overdue gen_ai.request.model=starved"
)

// starve scrapes an engine that makes tokens for one request, while ten others wait. All pass the e2e limit.
func (r *rig) starve(since time.Time) {
	scrape := fixture.Scrape(r.t, starvedPage(time.Since(since)), time.Now())
	scrape.ResourceMetrics().At(0).Resource().Attributes().PutStr("service.instance.id", "starved")
	r.scrape(scrape)
}

func starvedPage(age time.Duration) string {
	text := strings.ReplaceAll(page(1, 0, 1), `waiting{model_name="m"} 0`, fmt.Sprintf(`waiting{model_name="m"} %d`, min(10, age/time.Second)))
	text += fmt.Sprintf("vllm:generation_tokens_total{model_name=\"m\"} %d\nup 1\n", 1+age/time.Second)
	return strings.ReplaceAll(text, `"m"`, `"starved"`)
}

func writeOutageFixture(t *testing.T) {
	d := diskWith(nil)
	r := startOn(t, d, stored, &backend{})
	r.serve(time.Now())
	r.scrape(staleUp(t, fixture.Scrape(t, page(0, 0, 0), time.Now()), time.Now()))
	for since := time.Now(); time.Since(since) < time.Minute; r.wait(5 * time.Second) {
		r.starve(since)
	}
	r.stop()
	require.NoError(t, os.WriteFile(outageFixture, d.data[state.Key], 0o600))
}

func TestStateWithAnOutageGoingOnOpensWhole(t *testing.T) {
	if _, err := os.Stat(outageFixture); err != nil && *writeState {
		synctest.Test(t, writeOutageFixture)
	}
	content, err := os.ReadFile(outageFixture)
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		troubleBegan := time.Now().Add(time.Minute) // The fake clock always starts at the same time.
		time.Sleep(2 * time.Minute)
		r := startOn(t, diskWith(content), stored+"flush_interval: 1s\nlateness: 0s", &backend{})
		defer r.stop()
		r.wait(3 * time.Second)
		r.expect(figures{finishedRequests + " gen_ai.request.model=m": 110, starvedOverdue: 11})

		for range 12 {
			r.starve(troubleBegan)
			r.wait(5 * time.Second)
		}
		r.expect(figures{"slo.engines gen_ai.request.model=m slo.engine.health=serving": 0, starvedOverdue: 11})
		assert.InDelta(t, time.Since(troubleBegan).Seconds(), r.Sum(goneOutage), 6)
		// With 110 served, two minutes at their rate leave less than a third.
		lower := r.Live("slo.aggregate.attainment gen_ai.request.model=m slo.window=5m slo.bound=lower")
		require.Len(t, lower, 1)
		assert.InDelta(t, 0.28, lower[0].Value(), 0.05)
	})
}
