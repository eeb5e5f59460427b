//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const finishedByEngines = "slo.engine.requests slo.engine.result=finished"

// lifetime is the page of an idle engine that has finished so many requests.
func lifetime(count int, more string) string {
	return fmt.Sprintf(`vllm:e2e_request_latency_seconds_bucket{le="1"} %[1]d
vllm:e2e_request_latency_seconds_count %[1]d
vllm:time_to_first_token_seconds_bucket{le="1"} %[1]d
vllm:time_to_first_token_seconds_count %[1]d
%s`, count, more)
}

func TestTwoScrapersOfOneEngineInventNothing(t *testing.T) {
	for name, birth := range map[string]string{"a birth time": "vllm:time_to_first_token_seconds_created 1700000000\n", "none": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf("server.e2e: 1s"))
			// The second scraper's pages are stamped later, and were read earlier.
			began := time.Now().Add(-time.Minute)
			for i := range 20 {
				at := began.Add(time.Duration(i) * time.Second)
				s.SendMetrics(fixture.Scrape(t, lifetime(1_000_000+100*i, birth), at))
				s.SendMetrics(fixture.Scrape(t, lifetime(1_000_000+100*i-7, birth), at.Add(400*time.Millisecond)))
			}
			s.Stop()
			s.Await(figures{finishedByEngines: 1900})
			assert.Equal(t, 1, strings.Count(s.Collector.Log(), "scraped twice"))
		})
	}
}

func TestAScrapeFromTheFutureSilencesNoEngine(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, policyOf("server.e2e: 1s"))
	began := time.Now().Add(-time.Minute)
	s.SendMetrics(fixture.Scrape(t, lifetime(0, ""), began))
	s.SendMetrics(fixture.Scrape(t, lifetime(300, ""), began.Add(time.Hour)))
	s.Await(figures{finishedByEngines: 300})
	s.SendMetrics(fixture.Scrape(t, lifetime(1300, ""), began.Add(10*time.Second)))
	s.Await(figures{finishedByEngines: 1300})
}

func TestAReloadWithStorageLosesNoEngineCounts(t *testing.T) {
	t.Parallel()
	s, _, start := withStorage(t)
	start()
	scrapes := fixture.Scrapes(t, lifetime(1000, ""), lifetime(1194, ""), lifetime(1378, ""))
	s.SendMetrics(scrapes[0])
	s.SendMetrics(scrapes[1])
	s.Await(figures{finishedByEngines: 194})
	reload(t, s, 1)
	sendUntilAccepted(t, s, 1)
	s.SendMetrics(scrapes[2])
	s.Await(figures{finishedByEngines: 378})
}
