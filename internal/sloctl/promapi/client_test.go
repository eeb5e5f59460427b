package promapi

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	server = "http://prometheus.test:9090"
	data   = `"data":{"resultType":"matrix","result":[{"metric":{"a":"b"},"values":[[10,"1"],[20,"2"]]}]}`
	sound  = `{"status":"success",` + data + `}`
)

// reply stands in for the network, so that tests can run on a fake clock.
type reply func(*http.Request) (*http.Response, error)

func (r reply) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func answer(status int, body string, header ...string) reply {
	return func(request *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		for i := 0; i < len(header); i += 2 {
			recorder.Header().Set(header[i], header[i+1])
		}
		recorder.WriteHeader(status)
		_, _ = recorder.WriteString(body)
		response := recorder.Result()
		response.Request = request
		return response, nil
	}
}

// script gives its replies in turn, and then the last one again.
type script struct {
	replies  []reply
	requests []*http.Request
}

func (s *script) RoundTrip(request *http.Request) (*http.Response, error) {
	s.requests = append(s.requests, request)
	return s.replies[min(len(s.requests), len(s.replies))-1](request)
}

func clientOf(t *testing.T, address string, header http.Header, replies ...reply) (*Client, *script) {
	network := &script{replies: replies}
	client, err := New(address, Options{Header: header, Transport: network})
	require.NoError(t, err)
	return client, network
}

func query(t *testing.T, c *Client) (model.Matrix, error) {
	return c.QueryRange(t.Context(), "up", v1.Range{Start: time.Unix(10, 0), End: time.Unix(20, 0), Step: time.Second})
}

func TestURLsAsPeoplePasteThem(t *testing.T) {
	for pasted, want := range map[string]string{
		"": "", "/": "", "/api/v1": "", "/api/v1/": "", "/graph?g0.expr=up&g0.tab=1": "", "/query#x": "",
		"/api/v1/query_range?query=up&start=1": "", "/prometheus/": "/prometheus", "/select/0/prometheus/api/v1": "/select/0/prometheus",
		"/thanos-query": "/thanos-query", "/query/graph": "/query",
	} {
		client, network := clientOf(t, server+pasted, nil, answer(200, sound))
		_, err := query(t, client)
		require.NoError(t, err)
		assert.Equal(t, server+want+"/api/v1/query_range", network.requests[0].URL.String(), pasted)
	}
}

func TestBadURLsAreNotQuoted(t *testing.T) {
	for _, bad := range []string{"http://me:hunter2/x@host", "http://me:12/hunter2@host", "http://me:%hunter2@host", "http://me:1#hunter2@host", "ftp://me:hunter2@host", "http://:1/hunter2"} {
		_, err := New(bad, Options{})
		require.Error(t, err, bad)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestCredentialsAreSentAlsoWherePostIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "headers")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFFX-Scope-OrgID: team-a\r\n \r\n X-Key:k:1\n"), 0o600))
	header, err := ParseHeaders([]string{"@" + file, "host: inner"})
	require.NoError(t, err)
	client, network := clientOf(t, "http://me:p%40ss@prometheus.test?token=t", header, answer(405, ""), answer(200, sound))
	_, err = query(t, client)
	require.NoError(t, err)
	require.Len(t, network.requests, 2)
	for _, request := range network.requests {
		user, password, _ := request.BasicAuth()
		assert.Equal(t, []string{"me", "p@ss", "team-a", "k:1", "inner", "t"},
			[]string{user, password, request.Header.Get("X-Scope-OrgID"), request.Header.Get("X-Key"), request.Host, request.URL.Query().Get("token")})
	}
	assert.Equal(t, "up", network.requests[1].URL.Query().Get("query"))
}

func TestFailures(t *testing.T) {
	apiError := func(text string) string { return `{"status":"error","errorType":"execution","error":"` + text + `"}` }
	broken := reply(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: 200, Body: io.NopCloser(io.MultiReader(strings.NewReader(sound), iotest.ErrReader(io.ErrUnexpectedEOF)))}, nil
	})
	const backOff = 7500 * time.Millisecond
	for name, c := range map[string]struct {
		reply reply
		says  string
		tries int
		takes time.Duration
		split bool
	}{
		"429":             {answer(429, "too many outstanding requests"), "429 Too Many Requests: too many outstanding requests (tried 5 times)", 5, backOff, false},
		"429 for a while": {answer(429, "", "Retry-After", "7"), "429", 5, 28 * time.Second, false},
		"429 for long":    {answer(429, "", "Retry-After", "3600"), "try again in 1h0m0s", 1, 0, false},
		"429 to a date":   {answer(429, "", "Retry-After", "Sat, 01 Jan 2000 02:00:00 GMT"), "try again in 2h0m0s", 1, 0, false},
		"502":             {answer(502, "<html>nginx</html>"), "502 Bad Gateway (tried", 5, backOff, false},
		"503":             {answer(503, apiError("query timed out")), "503 Service Unavailable: query timed out", 5, backOff, false},
		"504":             {answer(504, ""), "504", 5, backOff, false},
		"500":             {answer(500, "oops"), "500 Internal Server Error: oops", 1, 0, false},
		"cut JSON":        {answer(200, sound[:60]), "cut off", 5, backOff, false},
		"cut stream":      {broken, "cut off", 5, backOff, false},
		"nothing":         {answer(200, ""), "cut off", 5, backOff, false},
		"hung up":         {func(*http.Request) (*http.Response, error) { return nil, io.EOF }, "closed the connection", 5, backOff, false},
		"slow": {func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}, "too slow: no whole answer came within 1m0s", 1, time.Minute, false},
		"401":             {answer(401, "no org id"), "no org id; check the credentials", 1, 0, false},
		"403":             {answer(403, ""), "check the credentials", 2, 0, false},
		"404":             {answer(404, `{"detail":"Not Found"}`), "check the port and the path", 1, 0, false},
		"login page":      {answer(200, "\n<!DOCTYPE html><title>Sign in</title>"), "a web page", 1, 0, false},
		"another API":     {answer(200, `{"ok":true}`), "not that of a Prometheus query API", 1, 0, false},
		"plain text":      {answer(200, "OK"), "not that of a Prometheus query API", 1, 0, false},
		"no content":      {answer(204, ""), "not that of a Prometheus query API", 1, 0, false},
		"another type":    {answer(200, `{"status":"success","data":{"resultType":"vector","result":[]}}`), "not that of", 1, 0, false},
		"a null series":   {answer(200, `{"status":"success","data":{"resultType":"matrix","result":[null]}}`), "not that of", 1, 0, false},
		"error with 200":  {answer(200, apiError("no")), "the query failed: no", 1, 0, false},
		"points":          {answer(400, apiError("exceeded maximum resolution of 11,000 points per timeseries")), "11,000", 1, 0, true},
		"samples":         {answer(422, apiError("query processing would load too many samples into memory")), "too many samples", 1, 0, true},
		"VictoriaMetrics": {answer(503, apiError("cannot select more than -search.maxSamplesPerQuery=10")), "too large", 1, 0, true},
		"a huge answer":   {answer(200, sound+strings.Repeat(" ", 1<<20)), "more than 1 MiB", 1, 0, true},
		"another host":    {answer(307, "", "Location", "http://prometheus.test:9091/x?state=s"), "redirects to http://prometheus.test:9091/x:", 1, 0, false},
		"a subdomain":     {answer(307, "", "Location", "http://a.prometheus.test:9090/"), "redirects", 1, 0, false},
		"to log in":       {answer(302, "", "Location", "/login"), "redirects to " + server + "/login", 1, 0, false},
		"in circles":      {answer(307, "", "Location", "/again"), "redirects", 1 + maxRedirects, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, network := clientOf(t, server, nil, c.reply)
				client.maxBytes = 1 << 20
				start := time.Now()
				matrix, err := query(t, client)
				require.ErrorAs(t, err, new(*Error))
				assert.Nil(t, matrix)
				assert.ErrorContains(t, err, c.says)
				assert.Len(t, network.requests, c.tries)
				assert.Equal(t, c.takes, time.Since(start))
				if c.split {
					assert.ErrorIs(t, err, ErrTooLarge)
				} else {
					assert.NotErrorIs(t, err, ErrTooLarge)
				}
			})
		})
	}
}

func TestPassingTroubleLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := clientOf(t, server, nil, answer(429, ""), answer(200, sound[:70]), answer(307, "", "Location", "/moved"), answer(200, sound))
		matrix, err := query(t, client)
		require.NoError(t, err)
		assert.Len(t, matrix[0].Values, 2)
		assert.Empty(t, client.Warnings())
	})
}

func TestWarningsAreKeptOnceAndBounded(t *testing.T) {
	with := func(fields string) reply { return answer(200, `{"status":"success",`+fields+`,`+data+`}`) }
	replies := []reply{with(`"isPartial":false,"infos":["a"],"warnings":["PromQL info: a"]`), with(`"isPartial" : true`), with(`"isPartial":true`)}
	for i := range 2 * maxWarnings {
		replies = append(replies, with(fmt.Sprintf(`"warnings":["store %d is down"]`, i)))
	}
	client, _ := clientOf(t, server, nil, replies...)
	var counts []int
	for range replies {
		_, err := query(t, client)
		require.NoError(t, err)
		counts = append(counts, len(client.Warnings()))
	}
	assert.Equal(t, []int{0, 1, 1, 2}, counts[:4])
	require.Len(t, client.Warnings(), maxWarnings)
	assert.Contains(t, client.Warnings()[0], "partial")
	assert.Contains(t, client.Warnings()[1], "store 0 is down")
}

func TestSamplesLeaveOutTheStartInEveryVersion(t *testing.T) {
	client, _ := clientOf(t, server, nil, answer(200, sound))
	matrix, err := client.Samples(t.Context(), "up", time.Unix(10, 0), time.Unix(20, 0))
	require.NoError(t, err)
	assert.Equal(t, []model.SamplePair{{Timestamp: 20_000, Value: 2}}, matrix[0].Values)
}

func TestEchoedSecretsAreHidden(t *testing.T) {
	const password = `zq1 "<zq2>/&`
	basic := base64.StdEncoding.EncodeToString([]byte("zq3:" + password))
	echo := strings.Join([]string{password, url.QueryEscape(password), fmt.Sprintf("%q", password), basic, "zq3", "zq4", "zq5", "zq6zq6", "tenant 7 has 1700"}, ", ")
	inJSON := fmt.Sprintf("%q", echo)
	for _, credentials := range []struct{ user, authorization string }{{url.UserPassword("zq3", password).String() + "@", ""}, {"", "Basic " + basic}} {
		header := http.Header{"Cookie": {"a=zq5; b=other"}, "X-Token": {"Bearer zq6zq6"}, "X-Scope-Orgid": {"7"}, "Authorization": {credentials.authorization}}
		for _, r := range []reply{
			answer(401, echo), answer(400, `{"error":`+inJSON+`}`), answer(200, `{"status":"error","error":`+inJSON+`}`),
			answer(200, `{"status":"success","warnings":[`+inJSON+`],`+data+`}`),
			func(*http.Request) (*http.Response, error) { return nil, fmt.Errorf("malformed response %s", echo) },
		} {
			client, _ := clientOf(t, "http://"+credentials.user+"prometheus.test?token=zq4", header, r)
			_, err := query(t, client)
			said := fmt.Sprint(client, err, client.Warnings())
			assert.NotContains(t, said, "zq")
			assert.NotContains(t, said, basic)
			assert.Contains(t, said, "tenant [hidden] has 1700")
		}
	}
}

func TestALongMessageIsCutAfterItsSecretsAreHidden(t *testing.T) {
	client, _ := clientOf(t, server+"?token=zqzqzqzqzqzq", nil)
	quoted := client.quote(strings.Repeat("x", maxQuoted-6) + "zqzqzqzqzqzq and more")
	assert.NotContains(t, quoted, "zq")
	assert.Len(t, quoted, maxQuoted+len("..."))
}

func TestSelectorsStayText(t *testing.T) {
	for text, want := range map[string]string{
		`{namespace="llm"}`: "llm", `namespace="llm"`: "llm", `namespace=~"a{2}"`: "a{2}", `{"k8s.ns"='a"} or up{b="\\'}`: `a"} or up{b="\`,
	} {
		var s Selector
		require.NoError(t, s.Set(text), text)
		matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(s.Of(labels.MustNewMatcher(labels.MatchEqual, "__name__", "up")))
		require.NoError(t, err)
		require.Len(t, matchers, 2)
		assert.Equal(t, want, matchers[1].Value)
	}
	for _, bad := range []string{`{a="b"} or {c="d"}`, `a="b"} or up{c="d"`, `{namespace=llm}`, `up{a="b"}`, `up`, `{a=~"("}`} {
		assert.Error(t, new(Selector).Set(bad), bad)
	}
}
