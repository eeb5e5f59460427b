package sloctl

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// secret is in every credential of these tests.
const secret = "zq7"

// withArguments runs arguments that may have spaces and @ in them, and checks that no secret shows.
func withArguments(t *testing.T, args ...string) result {
	var stdout, stderr bytes.Buffer
	got := result{Run(t.Context(), "test", args, strings.NewReader(""), &stdout, &stderr), stdout.String(), stderr.String()}
	assert.NotContains(t, got.stdout+got.stderr, secret)
	return got
}

func serve(t *testing.T, handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withUser(address string) string { return strings.Replace(address, "//", "//me:"+secret+"@", 1) }

func TestWrongUseOfAURL(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") })
	address, bearer := withUser(plain)+"?token="+secret, "Authorization: Bearer "+secret
	for says, uses := range map[string][][]string{
		"compare needs spans":         {{"compare", "old", address}},
		"capacity needs spans":        {{"capacity", address}},
		"replay needs spans":          {{"replay", address}},
		"give one URL and nothing":    {{"eval", address, "run/"}, {"eval", address, address}},
		"--selector is for a URL":     {{"eval", "--selector", `{a="b"}`, "run/"}},
		"--header is for a URL":       {{"eval", "--header", bearer, "run/"}},
		"write each as 'Name: value'": {{"eval", "--header", "Authorization:", "Bearer", secret, plain}, {"eval", "--header", "Bearer " + secret, plain}},
		"cannot be read":              {{"eval", "--header", "@" + secret, plain}},
		"not both":                    {{"eval", "--header", bearer, address}},
		"with http://":                {{"eval", strings.TrimPrefix(address, "http://")}},
		"/metrics is one scrape":      {{"eval", "--from", "-30d", plain + "/metrics"}},
		"--timeout":                   {{"eval", "--timeout", "0s", plain}},
		"invalid argument":            {{"eval", "--from", address}, {"eval", "--selector", bearer}, {"eval", "--target=" + address}},
		"unknown shorthand":           {{"eval", "-H" + bearer, plain}, {"eval", "-header=X-Key: " + secret, plain}},
		"unknown command":             {{address}},
	} {
		for _, args := range uses {
			if len(args) > 1 && args[0] == "eval" {
				args = append(args, "--slo", "server.ttft:500")
			}
			got := withArguments(t, args...)
			assert.Equal(t, exitUsage, got.code, args)
			assert.Contains(t, got.stderr, says, args)
		}
	}
}

func TestAServerThatFailsNeverPasses(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "0")
			http.Error(w, fmt.Sprint(r.URL, r.Header), code)
		}
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	closed := httptest.NewServer(nil)
	closed.Close()
	for says, address := range map[string]string{
		"429":       serve(t, status(429)),
		"503":       serve(t, status(503)),
		"401":       serve(t, status(401)),
		"web page":  serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") }),
		"redirects": serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP),
		"refused":   closed.URL,
		"too slow": serve(t, func(_ http.ResponseWriter, r *http.Request) {
			_ = r.ParseForm() // Only then does the server see the client leave.
			<-r.Context().Done()
		}),
	} {
		timeout := "1m"
		if says == "too slow" {
			timeout = "10ms"
		}
		for _, path := range []string{"", "/metrics"} {
			got := withArguments(t, "eval", "--gate", "--slo", "server.ttft:500", "--target", "0.9", "--timeout", timeout,
				"--header", "X-Key: "+secret, withUser(address)+path+"?token="+secret)
			assert.Equal(t, exitInput, got.code, says)
			assert.Contains(t, got.stderr, says)
			assert.Empty(t, got.stdout)
		}
	}
}

func TestAnEnginesOwnPageIsOneScrape(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/metrics", r.URL.Path)
		for _, histogram := range []string{"vllm:time_to_first_token_seconds", "vllm:e2e_request_latency_seconds"} {
			fmt.Fprintf(w, "# TYPE %s histogram\n%[1]s_bucket{le=\"0.5\"} 9\n%[1]s_bucket{le=\"+Inf\"} 10\n%[1]s_count 10\n", histogram)
		}
	})
	report := filepath.Join(t.TempDir(), "report.html")
	got := withArguments(t, "eval", "--json", "--html", report, "--slo", "server.ttft:500", withUser(address)+"/metrics/")
	expect(t, got.objects(t)[0], fields{"attainment_lower": 0.9, "attainment_upper": 0.9})
	assert.Contains(t, got.stderr, address+"/metrics: this is the only scrape")
	page, err := os.ReadFile(report)
	require.NoError(t, err)
	assert.NotContains(t, string(page), secret)
}

func TestAPageThatCannotBeParsedIsQuotedWithoutSecrets(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "# TYPE up gauge\nup %s\n", r.Header.Get("X-Key"))
	})
	got := withArguments(t, "eval", "--slo", "server.ttft:500", "--header", "X-Key: "+secret, address+"/metrics")
	assert.Equal(t, exitInput, got.code)
	assert.Contains(t, got.stderr, `/metrics:2: not a valid Prometheus scrape: expected float as value, got "[hidden]"`)
}

func TestScrapesThatDoNotTellWhenRequestsCameShowNoPeriodAndNoIncident(t *testing.T) {
	const folder = "captures/gpu-incident/scrapes"
	entries, err := os.ReadDir(fixture.Path(t, "testdata/"+folder))
	require.NoError(t, err)
	firstName, lastName := entries[0].Name(), entries[len(entries)-1].Name()
	first, last := fixture.Read(t, folder, firstName), fixture.Read(t, folder, lastName)
	for name, input := range map[string][]string{
		"an engine's page":     {serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, last) }) + "/metrics"},
		"one file with a time": {fixture.Path(t, "testdata/"+folder+"/"+lastName)},
		"two files with none":  {fixture.Write(t, "before.prom", first), fixture.Write(t, "after.prom", last)},
	} {
		got := withArguments(t, append([]string{"eval", "--slo", "server.ttft:500", "--target", "0.99"}, input...)...)
		assert.Regexp(t, `Abandoned +359 `, got.stdout, name)
		assert.Contains(t, got.stdout, "Period: the input has no dates", name)
		assert.NotContains(t, got.stdout, "Incidents", name)
	}
}
