package integration

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// metEarlier is how many requests backfill has each group meet days before, which only the error budget may count.
const metEarlier = 1000

// sample is a line of a Collector's Prometheus page.
type sample struct {
	series string
	value  float64
	at     time.Time
}

var sampleLine = regexp.MustCompile(`(?m)^(slo_.*\}) (\S+) (\d+)$`)

// pageAfter returns the SLO series of a page on which all were written after the time.
func pageAfter(t *testing.T, address string, after time.Time) (page []sample) {
	require.True(t, loopback.Eventually(func() bool {
		response, err := http.Get("http://" + address + "/metrics")
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		page = nil
		for _, line := range sampleLine.FindAllStringSubmatch(string(text), -1) {
			value, err := strconv.ParseFloat(line[2], 64)
			require.NoError(t, err)
			milliseconds, err := strconv.ParseInt(line[3], 10, 64)
			require.NoError(t, err)
			page = append(page, sample{line[1], value, time.UnixMilli(milliseconds)})
		}
		return len(page) > 0 && !slices.ContainsFunc(page, func(s sample) bool { return !s.at.After(after) })
	}), "the page is not renewed")
	return page
}

// backfill evaluates the rules once, at the page's last sample, over counters that rose to the page's counts
// within five minutes. Samples lie on that window's edges, so rate() has nothing to extrapolate.
func backfill(t *testing.T, rulesFile string, page []sample) history {
	byTime := func(a, b sample) int { return a.at.Compare(b.at) }
	end := slices.MaxFunc(page, byTime).at
	var samples []sample
	for _, s := range page {
		if !strings.Contains(s.series, "_total{") {
			samples = append(samples, s)
			continue
		}
		var earlier float64
		if metRequests.MatchString(s.series) {
			earlier = metEarlier
		}
		daysBefore := end.Add(-10 * 24 * time.Hour)
		samples = append(samples, sample{s.series, 0, daysBefore}, sample{s.series, earlier, daysBefore.Add(time.Minute)},
			sample{s.series, earlier, end.Add(time.Millisecond - 5*time.Minute)}, sample{s.series, earlier + s.value, end})
	}
	slices.SortFunc(samples, byTime)

	h, storage, groups := load(t, rulesFile)
	appender := storage.Appender(t.Context())
	for _, s := range samples {
		series, err := parser.NewParser(parser.Options{}).ParseMetric(s.series)
		require.NoError(t, err)
		_, err = appender.Append(0, series.WithoutEmpty(), s.at.UnixMilli(), s.value)
		require.NoError(t, err)
	}
	require.NoError(t, appender.Commit())
	last := step{at: end.Sub(historyStart)}
	for _, group := range groups {
		group.Eval(t.Context(), end)
		last.firing = append(last.firing, firingIn(t, group)...)
	}
	h.steps = []step{last}
	return h
}

var metRequests = regexp.MustCompile(`^slo_(offered_)?requests_total\{.*slo_outcome="met"`)
