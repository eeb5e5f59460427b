package integration

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// inspector lays the report out in a frame, and writes down what the browser made of it.
const inspector = `<!doctype html><link rel="icon" href="data:,"><pre></pre>
<iframe src="/report" width="%d" height="900" onload="inspect(this.contentDocument)"></iframe>
<script>
function inspect(page) {
  const all = selector => [...page.querySelectorAll(selector)];
  const drawn = figure => [...figure.querySelectorAll("path.fill, path.line")].some(p => p.getBBox().width > 0);
  const box = element => element.getBoundingClientRect();
  const overlap = boxes => boxes.some((b, i) => i > 0 && b.left < boxes[i - 1].right);
  const fontSize = e => parseFloat(page.defaultView.getComputedStyle(e).fontSize) * (e.tagName === "text" ? e.getScreenCTM().a : 1);
  document.querySelector("pre").textContent = [
    "charts: " + all("figure").filter(drawn).map(f => f.querySelector("h3").textContent).join(", "),
    "shaded: " + all("path.outage").filter(p => p.getBBox().width > 100).length,
    "labels: " + all("figure:first-child text").map(text => text.textContent).join(" "),
    "active elements: " + all("script, img, iframe, a, form").length,
    "scrolls sideways: " + (page.documentElement.scrollWidth > page.documentElement.clientWidth),
    "cut off: " + all(".card, td").some(e => e.scrollWidth > e.clientWidth + 1),
    "answer in the first 720 px: " + all("h1, .next").filter(e => box(e).bottom <= 720).map(e => e.textContent).join(" "),
    "text under 11 px: " + all("body *").some(e => fontSize(e) < 11),
    "labels overlap: " + all("g.x").some(axis => overlap([...axis.children].map(box).filter(b => b.width > 0))),
    "background: " + page.defaultView.getComputedStyle(page.body).backgroundColor,
    page.body.innerText,
  ].join("\n");
}
</script>`

func chromium(t *testing.T, args ...string) []byte {
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*loopback.Patience)
	defer cancel()
	out, err := exec.CommandContext(ctx, "chromium", append(flags, args...)...).Output()
	require.NoError(t, err)
	return out
}

// inBrowser returns the inspector's findings, and every path that the browser asked for.
func inBrowser(t *testing.T, width int, args ...string) (findings string, requested []string) {
	return pageInBrowser(t, width, "eval", args...)
}

func pageInBrowser(t *testing.T, width int, command string, args ...string) (findings string, requested []string) {
	file := filepath.Join(t.TempDir(), "report.html")
	collectortest.Sloctl(t, append([]string{command, "--html", file}, args...)...)
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if requested = append(requested, r.URL.Path); r.URL.Path == "/report" {
			http.ServeFile(w, r, file)
		} else {
			fmt.Fprintf(w, inspector, width)
		}
	}))
	defer server.Close()
	dom := chromium(t, "--dump-dom", server.URL)
	server.Close()
	found := regexp.MustCompile(`(?s)<pre>(.*)</pre>`).FindSubmatch(dom)
	require.NotNil(t, found, string(dom))
	return html.UnescapeString(string(found[1])), requested
}

func TestTheReportInChromium(t *testing.T) {
	for _, width := range []int{1280, 390} {
		findings, requested := inBrowser(t, width, "--slo-file", "examples/policies/chat.slo.json", "testdata/captures/incident")
		assert.Equal(t, []string{"/", "/report"}, requested)
		for _, want := range []string{
			"charts: Error budget: all requests, Attainment over time, Goodput and losses, Engine load, server.e2e, server.ttft\n",
			"active elements: 0", "scrolls sideways: false", "background: rgb(",
			"283/328 finished", "283/488 offered", "Misses by cause", "85e2adf20514d8c66ecd80f99995b667",
		} {
			assert.Contains(t, findings, want)
		}
	}
}

func TestTheAnswerIsOnAPhonesFirstScreenInChromium(t *testing.T) {
	t.Setenv("TZ", "UTC")
	for answer, input := range map[string][]string{
		"The target was missed: 38.7% to 40.0% of requests":                        {"testdata/captures/gpu-incident"},
		"The service was down from 14:13:40 to 14:15:30 UTC":                       {"testdata/faults/ray-dead-replica"},
		"3 of 4 groups missed the target. The worst is slo.input_length=2048-8191": {"--by", "slo.input_length", "testdata/captures/mixed"},
	} {
		onAPhone(t, answer, "eval", append([]string{"--slo", "server.ttft:500", "--target", "0.99"}, input...)...)
	}
}

func TestALongNameWrapsOnAPhoneInChromium(t *testing.T) {
	span := fmt.Sprintf(`{"name":"s","end_unix_ns":1,"attributes":{"gen_ai.latency.e2e":9,"gen_ai.request.id":%q,"m":%[1]q}}`, strings.Repeat("long", 30))
	onAPhone(t, "No target was set", "eval", "--slo", "server.e2e:1", "--by", "m", fixture.Write(t, "span.jsonl", span))
}

func TestWhatTheMissesShareInChromium(t *testing.T) {
	t.Setenv("TZ", "UTC")
	findings, _ := inBrowser(t, 390, "--slo", "server.ttft:500", "testdata/captures/mixed")
	for _, want := range []string{
		"What the misses share", "67% of the misses had prompts of 2,048 tokens or more", "too few bursts to be sure", "Times are UTC.", "scrolls sideways: false",
	} {
		assert.Contains(t, findings, want)
	}
	assert.Contains(t, findings, "11:55 11:56 11:57")
}

func TestAnOutageInChromium(t *testing.T) {
	findings, _ := inBrowser(t, 390, "--slo", "server.ttft:5000", "--target", "0.9", "testdata/captures/crash")
	for _, want := range []string{"shaded: 3\n", "scrolls sideways: false", "no engine served for", "Offered attainment", "Undecided: the attainment may be above or below", "an outage of 150 s"} {
		assert.Contains(t, findings, want)
	}
}

func TestMarkupInTheInputStaysTextInChromium(t *testing.T) {
	const markup = `</h2><img src=/x><script>alert(1)</script>`
	span := fmt.Sprintf(`{"name":"s","end_unix_ns":1,"attributes":{"gen_ai.latency.e2e":9,"gen_ai.request.id":%q,"m":%[1]q}}`, markup)
	findings, requested := inBrowser(t, 1280, "--slo", "server.e2e:1", "--by", "m", fixture.Write(t, "span.jsonl", span))
	assert.Equal(t, []string{"/", "/report"}, requested)
	assert.Contains(t, findings, "active elements: 0")
	assert.Contains(t, findings, "m="+markup)
}
