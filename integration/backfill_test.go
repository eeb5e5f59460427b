package integration

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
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

// backfill starts a Prometheus whose clock stands at the page's last sample, and in which the counters rose to the page's
// counts within five minutes. Samples lie on that window's edges, so rate() has nothing to extrapolate.
func backfill(t *testing.T, page []sample) prometheus {
	end := slices.MaxFunc(page, func(a, b sample) int { return a.at.Compare(b.at) }).at
	var text strings.Builder
	write := func(series string, value float64, at time.Time) {
		fmt.Fprintf(&text, "%s %v %.4f\n", series, value, float64(at.UnixMilli())/1000+0.0005) // promtool rounds down to a millisecond.
	}
	for _, s := range page {
		if !strings.Contains(s.series, "_total{") {
			write(s.series, s.value, s.at)
			continue
		}
		var earlier float64
		if strings.HasPrefix(s.series, "slo_requests_total{") && strings.Contains(s.series, `slo_outcome="met"`) {
			earlier = metEarlier
		}
		daysBefore := end.Add(-10 * 24 * time.Hour)
		write(s.series, 0, daysBefore)
		write(s.series, earlier, daysBefore.Add(time.Minute))
		write(s.series, earlier, end.Add(time.Millisecond-5*time.Minute))
		write(s.series, earlier+s.value, end)
	}
	storage := t.TempDir()
	promtool(t, "tsdb", "create-blocks-from", "openmetrics", fixture.Write(t, "samples.txt", text.String()+"# EOF\n"), storage)
	p := servePrometheus(t, "{}", storage)
	p.at = end
	return p
}

// recordingRules returns for each recorded name an expression that gives what its rules would record.
func recordingRules(t *testing.T, config string) map[string]string {
	var file struct {
		Groups []struct {
			Rules []struct {
				Record, Expr string
				Labels       map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(collectortest.Sloctl(t, "rules", "--config", config)), &file))
	expressions := map[string]string{}
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			if rule.Record == "" {
				continue
			}
			expr := rule.Expr
			for label, value := range rule.Labels {
				expr = fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, expr, label, value)
			}
			if others, found := expressions[rule.Record]; found {
				expr += " or " + others
			}
			expressions[rule.Record] = expr
		}
	}
	return expressions
}
