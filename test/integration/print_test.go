package integration

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

// aMonth returns the arguments that judge a simulated November.
func aMonth(t *testing.T) []string {
	t.Setenv("TZ", "Asia/Tokyo")
	start := time.Date(2020, 11, 1, 0, 0, 0, 0, time.FixedZone("JST", 9*60*60))
	url := fakeprom.NewMonth(start, 30*24*time.Hour, 3).Serve().Start(t)
	return []string{"--slo", "server.ttft:500", "--target", "0.99", "--from", "2020-11-01", "--to", "2020-12-01", url}
}

// printed returns the text of each page that Chromium prints.
func printed(t *testing.T, args ...string) (pages []string) {
	file, pdf := filepath.Join(t.TempDir(), "report.html"), filepath.Join(t.TempDir(), "report.pdf")
	collectortest.Sloctl(t, append([]string{"eval", "--html", file}, args...)...)
	chromium(t, "--no-pdf-header-footer", "--print-to-pdf="+pdf, "file://"+file)
	info, err := exec.CommandContext(t.Context(), "pdfinfo", pdf).Output()
	require.NoError(t, err)
	assert.Contains(t, string(info), "(A4)")
	text, err := exec.CommandContext(t.Context(), "pdftotext", "-layout", pdf, "-").Output()
	require.NoError(t, err)
	for page := range strings.SplitSeq(strings.TrimSuffix(string(text), "\f"), "\f") {
		pages = append(pages, strings.Join(strings.Fields(page), " "))
	}
	return pages
}

func TestAMonthPrintsOnTwoPagesOfA4BeforeItsDetails(t *testing.T) {
	pages := printed(t, aMonth(t)...)
	require.GreaterOrEqual(t, len(pages), 3)
	for _, want := range []string{"1 Nov 2020 00:00 to 1 Dec 2020 00:00 JST", "budget left", "Error budget: chat", "More traffic", "Outage", "On chat-0"} {
		assert.Contains(t, pages[0], want)
	}
	assert.Regexp(t, `^Day by day .* Sun 1 Nov .* Mon 30 Nov`, pages[1])
	assert.Regexp(t, `(?i)^details for engineers`, pages[2])
	assert.NotContains(t, strings.Join(pages, " "), "UTC")
}

func TestPrintingCutsNoColumnOff(t *testing.T) {
	pages := printed(t, "--slo", "server.ttft:500", "--target", "0.99", "testdata/captures/incident")
	assert.Contains(t, strings.Join(pages, " "), "of the limit cause")
}

func TestAMonthOnAPhoneInChromium(t *testing.T) {
	findings := onAPhone(t, "The target was met", "eval", aMonth(t)...)
	for _, want := range []string{"charts: Error budget: chat, Attainment over time", "Mon 30 Nov"} {
		assert.Contains(t, findings, want)
	}
}
