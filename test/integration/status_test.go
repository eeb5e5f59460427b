package integration

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// tab is a page that stays open in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(390, 700), chromedp.Navigate(url)))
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

func TestTheStatusPageInChromium(t *testing.T) {
	const hostile = `</b><img src=/x><script>window.hacked=1</script>`
	address := collectortest.Address(t)
	s := collectortest.New(t).Start(collectortest.Base, collectortest.Quick, fmt.Sprintf(
		`processors: {slo: {status: {endpoint: %q}, policies: [{name: chat, attainment_target: 0.9, criteria: {server.e2e: 1s}}]}}`, address))
	page := openTab(t, "http://"+address)
	page.eval("window.notReloaded = true")
	page.await("No data: no request was judged by chat")
	page.await("No span or log record has arrived")

	s.Send(fixture.Spans(10, fixture.Attributes{fixture.E2E: 0.5, fixture.Model: "calm"}))
	page.await("OK: 100.0% of the requests")
	require.NoError(t, chromedp.Do(page.ctx, chromedp.KeyEvent("\t\t\r")))
	require.Equal(t, "false", page.eval(`document.querySelector("details").open`), "Tab, Tab and Enter fold the first group")

	missed := fixture.Spans(30, fixture.Attributes{fixture.E2E: 3, fixture.Model: hostile})
	s.Send(missed)
	page.await("Failing: 25.0% of the requests")
	page.await(missed.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(29).TraceID().String())
	for expression, want := range map[string]string{
		`window.notReloaded`: "true", `window.hacked`: "undefined", `document.querySelectorAll("img, script").length`: "1",
		`[...document.querySelectorAll("details")].map(d => d.querySelector("b").textContent + " " + d.open)`: hostile + " true,calm false",
		`document.activeElement.querySelector("b").textContent`:                                               "calm",
		`document.documentElement.scrollWidth > document.documentElement.clientWidth`:                         "false",
		`getComputedStyle(document.getElementById("verdict")).borderLeftWidth`:                                "8px",
		`performance.getEntriesByType("resource").every(r => r.name === location.href)`:                       "true",
		`[...document.querySelectorAll("path.fill")].some(p => p.getBBox().height > 0)`:                       "true",
	} {
		assert.Equal(t, want, page.eval(expression), expression)
	}

	page.eval(`document.getElementById("filter").focus()`)
	require.NoError(t, chromedp.Do(page.ctx, chromedp.KeyEvent("nothing")))
	page.await("No group matches the filter")

	s.Stop()
	page.await("The Collector does not answer")
}
