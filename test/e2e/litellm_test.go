//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestLiteLLMExample(t *testing.T) {
	t.Parallel()
	s := collectortest.New(t)
	s.Env = []string{"SCRAPE_INTERVAL=300ms", "GATEWAY_ADDRESS=" + serveAsNewborn(t, fixture.Pages(t, "litellm"))}
	s.Start(collectortest.Example(t, "litellm.yaml"), collectortest.Quick, "processors: {slo/first_token: {flush_interval: 100ms}}")
	s.Send(fixture.Batches(t, "litellm")...)
	const results, ttft = "slo.engine.requests slo.policy.name=answer gen_ai.request.model=chat ", "slo.aggregate.observations slo.criterion.key=client.ttft "
	s.Await(figures{
		"slo.requests slo.outcome=met": 8, "slo.requests slo.outcome=missed": 6,
		results + "slo.engine.result=finished": 8, results + "slo.engine.result=rejected": 6,
		"slo.engine.requests slo.policy.name=answer gen_ai.request.model=other slo.engine.result=rejected": 1,
		ttft + "slo.criterion.outcome=pass": 4, ttft + "slo.criterion.outcome=fail": 2,
	})
}

// serveAsNewborn serves pages in order, with every series created at the first scrape. One that is older than the Collector only gives a baseline.
func serveAsNewborn(t *testing.T, pages []string) (address string) {
	var served atomic.Int64
	created, born := regexp.MustCompile(`(?m)^(\w+_created\{.*\}) \S+$`), sync.OnceValue(time.Now)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		page := pages[min(int(served.Add(1))-1, len(pages)-1)]
		_, _ = io.WriteString(w, created.ReplaceAllString(page, fmt.Sprintf("$1 %.3f", float64(born().UnixMilli())/1000)))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
