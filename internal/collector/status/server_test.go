package status

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestOnLoopbackOnlyLocalHostsAreAnswered(t *testing.T) {
	c, address := newCounts(t, chat), collectortest.Address(t)
	c.Config = fixture.Config(t, fmt.Sprintf("{status: {endpoint: %q}, policies: [%s]}", address, chat))
	server, err := Serve(t.Context(), componenttest.NewNopHost(), componenttest.NewNopTelemetrySettings(), c.Source)
	require.NoError(t, err)
	defer server.Close()
	for host, local := range map[string]bool{
		address: true, "localhost": true, "LOCALHOST.:9999": true, "slo.localhost:80": true, "127.0.0.2:18890": true, "[::1]:8890": true,
		"example.com": false, "localhost.example.com:8890": false, "127.0.0.1.example.com": false, "192.0.2.1:8890": false,
	} {
		for _, path := range []string{"/", Path} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, http.NoBody)
			require.NoError(t, err)
			request.Host, request.Close = host, true
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			if local {
				assert.Contains(t, string(body), "chat", host)
				continue
			}
			assert.Equal(t, http.StatusForbidden, response.StatusCode, host)
			assert.Contains(t, string(body), `To put a proxy in front, have it send "Host: localhost"`)
		}
	}
}

func TestAnyHostWillDoBeyondLoopbackOrWithAuthentication(t *testing.T) {
	guarded := func(settings string, ip net.IP) bool {
		cfg := fixture.Config(t, "{status: "+settings+", policies: ["+chat+"]}")
		return guardedByLoopbackAlone(cfg.Status.Get(), &net.TCPAddr{IP: ip})
	}
	assert.True(t, guarded("{}", net.IPv6loopback))
	assert.False(t, guarded("{}", net.IPv4zero))
	assert.False(t, guarded("{auth: {authenticator: basicauth}}", net.IPv6loopback))
	assert.False(t, guarded("{tls: {cert_file: a.pem, key_file: b.pem, client_ca_file: ca.pem}}", net.IPv6loopback))
}

func TestTheJSONHasEveryGroupUnlessFewerAreAskedFor(t *testing.T) {
	c := newCounts(t, chat+", {name: batch, criteria: {server.e2e: 9s}}").spans("a", 9, 1).spans("b", 9, 2000).spans("c", 9, 1)
	for query, want := range map[string][]string{"": {"b", "a", "c"}, "?groups=1": {"b"}, "?groups=0": nil, "?groups=99": {"b", "a", "c"}} {
		var r Report
		require.NoError(t, json.Unmarshal(c.get(Path+query).Body.Bytes(), &r))
		var names []string
		for _, g := range r.Policies[0].Groups {
			names = append(names, g.Name)
		}
		assert.Equal(t, want, names, query)
		assert.Equal(t, 3, r.Policies[0].GroupCount)
		assert.NotNil(t, r.Policies[1].Groups, "a policy with no groups has an empty list")
	}
	for _, wrong := range []string{"", "-1", "ten"} {
		assert.Equal(t, http.StatusBadRequest, c.get(Path+"?groups="+wrong).Code)
	}
}

func TestTheJSONIsCompressedOnlyForThoseWhoAsk(t *testing.T) {
	handler := newCounts(t, chat).spans("m", 9, 1).Handler()
	for encodings, want := range map[string]string{"": "", "gzip;q=0": "", "deflate, gzip": "gzip"} {
		request, response := httptest.NewRequest(http.MethodGet, Path, http.NoBody), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", encodings)
		handler.ServeHTTP(response, request)
		require.Equal(t, want, response.Header().Get("Content-Encoding"))
		var body io.Reader = response.Body
		if want == "gzip" {
			var err error
			body, err = gzip.NewReader(body)
			require.NoError(t, err)
		}
		var r Report
		require.NoError(t, json.NewDecoder(body).Decode(&r))
		assert.Equal(t, OK, r.State)
	}
}

func TestStalledReadersHoldABoundedAmount(t *testing.T) {
	handler := newCounts(t, chat).Handler()
	code := func() int {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, Path, http.NoBody))
		return response.Code
	}
	t.Run("while they stall", func(t *testing.T) {
		stallReaders(t, handler, 8)
		assert.Equal(t, http.StatusOK, code())
		stallReaders(t, handler, mostBytesInFlight/bytesPerReader)
		assert.Equal(t, http.StatusServiceUnavailable, code())
	})
	assert.Equal(t, http.StatusOK, code())
}

func TestACostlyReportIsReusedForLonger(t *testing.T) {
	const flush = 15 * time.Second
	assert.Equal(t, 2*time.Second, reuse(flush, time.Millisecond))
	assert.Equal(t, 100*time.Millisecond, reuse(100*time.Millisecond, time.Millisecond))
	assert.Equal(t, 4*time.Second, reuse(flush, 400*time.Millisecond))
	assert.Equal(t, 8*time.Second, reuse(flush, time.Minute))
}
