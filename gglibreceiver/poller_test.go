package gglibreceiver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/otelcol-slo/otelcol-slo/gglibreceiver/internal/metadata"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/metricsink"
)

const token = "made-up-key"

func pollerOf(t *testing.T, timeout time.Duration, handler http.HandlerFunc) *poller {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg := defaultConfig().(*Config)
	cfg.Client.Endpoint, cfg.Client.Timeout, cfg.BearerToken = server.URL+"/", timeout, token
	p := newPoller(cfg, receivertest.NewNopSettings(metadata.Type))
	require.NoError(t, p.start(t.Context(), componenttest.NewNopHost()))
	return p
}

func TestAStatusAndThenAnEmptyOne(t *testing.T) {
	replies := make(chan string, 2)
	replies <- fixture.Read(t, "made-up/gglib-status.json")
	replies <- `{"admission": {"secondary_slot": {"state": "available"}}}`
	p := pollerOf(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/v1/proxy/status Bearer "+token, r.URL.Path+" "+r.Header.Get("Authorization"))
		_, _ = io.WriteString(w, <-replies)
	})
	var out metricsink.Sink
	for _, want := range []map[string]float64{{
		"gglib.requests.running gen_ai.request.model=big": 2, "gglib.requests.waiting gen_ai.request.model=small": 3,
		"gglib.queue.oldest_wait gen_ai.request.model=small": 2.5, "gglib.queue.oldest_wait gen_ai.request.model=big": 0,
		"gglib.model.resident_time": 90, "gglib.secondary_slot.state state=too_large": 1, "gglib.admissions": 41, "gglib.swaps": 4,
	}, {
		"gglib.requests.running": 0, "gglib.queue.oldest_wait": 0, "gglib.secondary_slot.state state=too_large": 0, "gglib.secondary_slot.state": 1,
	}} {
		metrics, err := p.scrape(t.Context())
		require.NoError(t, err)
		require.NoError(t, out.ConsumeMetrics(t.Context(), metrics))
		for query, value := range want {
			require.NotEmpty(t, out.Find(query), query)
			assert.Equal(t, value, out.Sum(query), query)
		}
	}
}

func TestErrorsNameTheCauseAndNeverTheToken(t *testing.T) {
	for cause, reply := range map[string]struct {
		status int
		body   string
	}{
		"401 Unauthorized: set bearer_token": {http.StatusUnauthorized, token},
		"--allowed-host 127.0.0.1":           {http.StatusForbidden, token},
		"302 Found":                          {http.StatusFound, ""},
		"too large":                          {http.StatusOK, strings.Repeat(" ", maxReplyBytes+1)},
		"malformed JSON":                     {http.StatusOK, `{"admission": "` + token + `"}`},
		"no valid admission":                 {http.StatusOK, `{"slots": []}`},
	} {
		_, err := pollerOf(t, time.Minute, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(reply.status)
			_, _ = io.WriteString(w, reply.body)
		}).scrape(t.Context())
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), token)
	}
	_, err := pollerOf(t, time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).scrape(t.Context())
	require.ErrorContains(t, err, "timeout: ")
}

func TestAnEndpointNeedsAScheme(t *testing.T) {
	cfg := defaultConfig().(*Config)
	cfg.Client.Endpoint = "127.0.0.1:8080"
	require.ErrorContains(t, cfg.Validate(), "http://127.0.0.1:8080")
}

func TestAnIntervalNeedsAUnit(t *testing.T) {
	cfg := defaultConfig().(*Config)
	require.NoError(t, cfg.Validate())
	cfg.Controller.CollectionInterval = 5
	require.ErrorContains(t, cfg.Validate(), "write a unit")
}
