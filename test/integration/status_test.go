package integration

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processortest"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/memoryhost"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

// insecureHost is loopback under a name that Chromium does not trust, as a Collector's on plain HTTP would be.
const insecureHost = "collector.test"

// tab is a page that stays open in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"),
		chromedp.Flag("host-resolver-rules", "MAP "+insecureHost+" 127.0.0.1"),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(390, 720), chromedp.Navigate(url)))
	return tab{t, ctx}
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return text
}

func (b tab) await(text string) {
	b.t.Helper()
	shown := loopback.Eventually(func() bool { return b.eval(fmt.Sprintf("document.body.innerText.includes(%q)", text)) == "true" })
	require.True(b.t, shown, "%q is not in:\n%s", text, b.eval("document.body.innerText"))
}

func (b tab) do(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, action))
}

func (b tab) number(expression string) float64 {
	b.t.Helper()
	value, err := strconv.ParseFloat(b.eval(expression), 64)
	require.NoError(b.t, err)
	return value
}

// statusPage is a processor in this process, and a tab that shows its status.
type statusPage struct {
	tab
	traces  processor.Traces
	metrics processor.Metrics
	server  *httptest.Server
}

// pageHelpers are for the tests' expressions. A reload would lose them.
const pageHelpers = `(() => {
  window.group = name => [...document.querySelectorAll("details")].find(d => d.querySelector("b").textContent === name);
  window.groups = () => [...document.querySelectorAll("details")].map(d => d.querySelector("b").textContent + (d.open ? " open" : ""));
  window.onScreen = element => element.getBoundingClientRect().top >= 0 && element.getBoundingClientRect().bottom <= 720;
})()`

func openStatusPage(t *testing.T) statusPage {
	const settings = `{lateness: 0s, flush_interval: 100ms, status: {}, policies: [{name: chat, attainment_target: 0.9, criteria: {server.e2e: 1s}}]}`
	factory, host := sloprocessor.NewFactory(), memoryhost.New()
	set, cfg := processortest.NewNopSettings(factory.Type()), fixture.Config(t, settings)
	traces, err := factory.CreateTraces(t.Context(), set, cfg, consumertest.NewNop())
	require.NoError(t, err)
	metrics, err := factory.CreateMetrics(t.Context(), set, cfg, consumertest.NewNop())
	require.NoError(t, err)
	require.NoError(t, errors.Join(traces.Start(t.Context(), host), metrics.Start(t.Context(), host)))
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(traces.Shutdown(context.Background()), metrics.Shutdown(context.Background())))
	})
	server := httptest.NewServer(host.Status)
	t.Cleanup(server.Close)
	page := statusPage{openTab(t, server.URL), traces, metrics, server}
	page.eval(pageHelpers)
	return page
}

// send returns the batch, whose misses come last.
func (p statusPage) send(model string, met, missed int) ptrace.Traces {
	batch := fixture.Spans(met, fixture.Attributes{fixture.E2E: 0.5, fixture.Model: model})
	fixture.Spans(missed, fixture.Attributes{fixture.E2E: 3, fixture.Queue: 2.5, fixture.Model: model}).ResourceSpans().MoveAndAppendTo(batch.ResourceSpans())
	require.NoError(p.t, p.traces.ConsumeTraces(p.t.Context(), fixture.Clone(batch)))
	return batch
}

// scrape shows an engine at work.
func (p statusPage) scrape(pod string) {
	for i, text := range fixture.Pages(p.t, "incident")[2:5] {
		scrape := fixture.Scrape(p.t, text, time.Now().Add(time.Duration(i-2)*5*time.Second))
		fixture.Attributes{"k8s.pod.name": pod, "service.instance.id": pod}.CopyTo(scrape.ResourceMetrics().At(0).Resource().Attributes())
		require.NoError(p.t, p.metrics.ConsumeMetrics(p.t.Context(), scrape))
	}
}

func TestTheStatusPageAnswersOnTheFirstScreenOfAPhone(t *testing.T) {
	hostile := `</b><img src=/x><script>window.hacked=1</script>` + strings.Repeat("x", 120)
	page := openStatusPage(t)
	page.await("No data: no request was judged by chat")
	page.await("No span or log record has arrived")

	page.send("calm", 10, 0)
	page.await("OK: for calm, 100.0% of finished requests")
	page.send(hostile, 10, 30)
	page.await("Failing: for " + hostile + ", 25.0% of finished requests were served within the limits, against a target of 90%; the main cause is waiting in the queue.")
	longPod := strings.Repeat("p", 120)
	page.scrape(longPod)
	page.scrape("short")
	page.await("2 serving")
	page.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	page.await(longPod)
	for expression, want := range map[string]string{
		`onScreen(document.querySelector("h1")) && document.querySelector("h1").innerText.startsWith("Failing")`: "true",
		`window.hacked`: "undefined", `document.querySelectorAll("img, script").length`: "1",
		`document.documentElement.scrollWidth > document.documentElement.clientWidth`:           "false",
		`[...document.querySelectorAll(".card")].some(c => c.scrollWidth > c.clientWidth)`:      "false",
		`getComputedStyle(document.getElementById("controls")).position`:                        "sticky",
		`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.href))`: "true",
		`[...document.querySelectorAll("path.fill")].some(p => p.getBBox().height > 0)`:         "true",
	} {
		assert.Equal(t, want, page.eval(expression), expression)
	}

	page.eval(`document.getElementById("filter").focus()`)
	page.do(chromedp.KeyEvent("nothing"))
	page.await("No model, replica or policy matches the filter")
	assert.Equal(t, "0", page.eval(`document.querySelectorAll("section").length`))

	page.server.Close()
	page.await("The Collector does not answer")
}

func TestTheStatusPageKeepsItsPlaceWhileSixModelsChangeRank(t *testing.T) {
	page := openStatusPage(t)
	for i := range 6 {
		page.send(fmt.Sprint("model-", i), 100, 1+i)
	}
	page.await("model-5")
	// The reader is at the end of one model, and has the focus on the next.
	page.eval(`(() => {
	  for (const details of document.querySelectorAll("details")) details.open = true;
	  group("model-2").querySelector("summary").focus();
	  scrollBy(0, group("model-2").getBoundingClientRect().top - 300);
	})()`)
	const top = `group("model-2").getBoundingClientRect().top`
	require.InDelta(t, 300, page.number(top), 1)

	for turn, model := range []string{"model-3", "model-0", "model-2", "model-5", "model-1", "model-4"} {
		page.send(model, 0, 50*(turn+1))
		page.await(fmt.Sprintf("%d missed", 50*(turn+1)+1+int(model[len(model)-1]-'0')))
		assert.InDelta(t, 300, page.number(top), 1, "after %s became the worst", model)
	}
	assert.Equal(t, "model-2", page.eval(`document.activeElement.querySelector("b").textContent`))

	for i := range 20 {
		page.send(fmt.Sprint("worse-", i), 0, 1)
	}
	page.await("All 26 groups together")
	require.Equal(t, "true", page.eval(`group("model-2")?.open`), "it is no longer among the worst 20")
	assert.InDelta(t, 300, page.number(top), 1)

	page.eval(`document.getElementById("sort").click()`)
	assert.Regexp(t, "^(worse-[0-9]+ open,){20}model-4 open,model-1 open,model-5 open,model-2 open,model-0 open,model-3 open$", page.eval("groups()"))
}

func TestTheStatusPageKeepsAClickAndUnfoldsAModelThatStartsToFail(t *testing.T) {
	page := openStatusPage(t)
	page.send("a", 100, 1)
	page.send("b", 100, 0)
	page.await("200 met")
	page.eval(`[...document.querySelectorAll("details")].forEach(d => d.open = false), group("b").scrollIntoView({block: "center"})`)
	x, y := 100.0, page.number(`group("b").getBoundingClientRect().top + 15`)

	// An answer that was on its way arrives between the press and the release.
	page.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	page.send("b", 50, 0)
	page.eval(`refresh().then(() => document.body.append("answered"))`)
	page.await("answered")
	page.do(chromedp.MouseEvent("mouseReleased", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	page.await("250 met")
	assert.Equal(t, "a,b open", page.eval("groups()"))

	page.send("a", 0, 99)
	page.await("Failing: for a, 50.0%")
	assert.Equal(t, "a open,b open", page.eval("groups()"))
	page.eval(`group("a").open = false`)
	page.send("a", 0, 200)
	page.await("Failing: for a, 25.0%")
	assert.Equal(t, "a,b open", page.eval("groups()"), "it was failing already")
}

func TestTheStatusPageByKeyboard(t *testing.T) {
	const control = 2
	page := openStatusPage(t)
	traceID := page.send("m", 1, 1).ResourceSpans().At(1).ScopeSpans().At(0).Spans().At(0).TraceID().String()
	page.await(traceID)

	page.do(chromedp.KeyEvent("\t\t\t\r"))
	page.await("Paused: these figures are from")
	page.send("m", 0, 8)
	page.eval(`refresh().then(() => document.body.append("answered"))`)
	page.await("answered")
	page.await("Failing: for m, 50.0%")

	page.do(chromedp.KeyEvent("\t\t"))
	page.eval(`document.getElementById("pause").click()`)
	page.await("Failing: for m, 10.0%")
	assert.Equal(t, "Copy trace id "+traceID, page.eval("document.activeElement.ariaLabel"), "newer misses do not push it out")
	page.do(chromedp.KeyEvent("\r"))
	page.await("Copied " + traceID)

	page.eval(`getSelection().selectAllChildren(document.querySelector("h1"))`)
	page.await("Paused while text is selected")

	page.eval(`document.getElementById("filter").focus()`)
	page.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(control)))
	assert.Contains(t, page.eval(`document.getElementById("filter").value`), traceID)
}

func TestATraceIDIsCopiedOverPlainHTTP(t *testing.T) {
	const control = 2
	page := openStatusPage(t)
	traceID := page.send("m", 1, 1).ResourceSpans().At(1).ScopeSpans().At(0).Spans().At(0).TraceID().String()
	page.do(chromedp.Navigate(strings.Replace(page.server.URL, "127.0.0.1", insecureHost, 1)))
	page.await(traceID)
	require.Equal(t, "undefined", page.eval("navigator.clipboard"))

	page.eval(`document.querySelector(".misses button").focus()`)
	page.do(chromedp.KeyEvent("\r"))
	page.await("Copied " + traceID)
	page.eval(`document.getElementById("filter").focus()`)
	page.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(control)))
	assert.Contains(t, page.eval(`document.getElementById("filter").value`), traceID)
}
