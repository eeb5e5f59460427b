package sloctl

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const ttftAt99 = "eval --slo server.ttft:500 --target 0.99 "

func TestEvalOpensWithItsAnswer(t *testing.T) {
	const fromTo = `from \d\d:\d\d:\d\d to .*\d\d:\d\d:\d\d \S+`
	for input, want := range map[string]string{
		"@captures/steady":       `The target was met: 100.0% of requests were served within the limits, against a target of 99%.\n\nInput: .*steady\nPeriod: .*\nLimits: TTFT \(the time to the first token\) at most 500 ms\n`,
		"@captures/gpu-incident": `The target was missed: 38.7% to 40.0% .*\nThe one incident lasted ` + fromTo + `\. Traffic rose`,
		"@captures/crash":        `The service was down ` + fromTo + `\. About 4\d\d requests were lost or turned away.\nIt is undecided`,
		"@captures/stall":        `The service was down ` + fromTo + `\. About 494 requests were lost or served late.\nThe target was missed`,
		"@faults/ray-dead-replica": `The service was down ` + fromTo + `, where the data ends\. About 138 .*\n` +
			`It is undecided whether the target was met: the data cannot tell what share of requests were served within the limits.\n`,
		"--by slo.input_length @captures/mixed": `3 of 4 groups missed the target.\nThe worst is slo.input_length=2048-8191: 76.2% `,
	} {
		got := sloctl(t, "", ttftAt99+input).stdout
		assert.Regexp(t, "^"+want, got)
		assert.NotRegexp(t, `Policy cli|at most 100|at least 0|Outage +0|Replicas  held`, got, "which says nothing")
	}
}

func TestWarningsComeAfterTheAnswer(t *testing.T) {
	var both strings.Builder
	args := append(strings.Fields(ttftAt99), fixture.Path(t, "testdata/faults/ray-dead-replica"))
	require.Equal(t, exitOK, Run(t.Context(), "", args, nil, &both, &both))
	assert.Regexp(t, `^The service was down (?s:.*)\nwarning: .*\n$`, both.String())
}

func TestTheInputIsNamedWithoutItsPassword(t *testing.T) {
	url := fakeprom.NewMonth(newYear, time.Hour, 1).Serve().Start(t)
	var out strings.Builder
	args := strings.Fields(ttftAt99 + threeLocalDays(newYear) + strings.Replace(url, "//", "//me:hunter2@", 1))
	require.Equal(t, exitOK, Run(t.Context(), "", args, nil, &out, &out), out.String())
	assert.Contains(t, out.String(), "Input: "+url)
	assert.NotContains(t, out.String(), "hunter2")
}

func TestUnknownTokensHaveNoRate(t *testing.T) {
	got := sloctl(t, spanAt(0, 0.1, "")+spanAt(9, 0.1, ""), ttftAt99+"-").stdout
	assert.Regexp(t, `Goodput +0.2 req/s`, got)
	assert.NotContains(t, got, "tokens/s")
	assert.Contains(t, sloctl(t, "", ttftAt99+"@captures/steady").stdout, "; 488 tokens/s")
}

// Every request of this run that finished met the limit, and its only losses are stop buttons.
func TestStopButtonsDrawNoFallInAttainment(t *testing.T) {
	for _, input := range []string{"@captures/untidy", "@captures/untidy/scrapes"} {
		file := filepath.Join(t.TempDir(), "report.html")
		require.Equal(t, exitOK, sloctl(t, "", "eval --slo server.ttft:1000 --target 0.99 --html "+file+" "+input).code)
		page, err := os.ReadFile(file)
		require.NoError(t, err)
		chart := regexp.MustCompile(`(?s)<h3>Attainment over time</h3>.*?</figure>`).FindString(string(page))
		require.Contains(t, chart, "Stop buttons are left out")
		lowest := regexp.MustCompile(`text-anchor="end">([\d.]+)%`).FindStringSubmatch(chart)
		require.NotNil(t, lowest)
		percent, err := strconv.ParseFloat(lowest[1], 64)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, percent, 99.0, input)
	}
}
