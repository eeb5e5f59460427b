package sloctl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func everySecond(from, count int) string {
	var spans strings.Builder
	for i := range count {
		spans.WriteString(spanAt(float64(from+i), 0.1, ""))
	}
	return spans.String()
}

func TestEveryFormOfTimeCutsTheSamePeriod(t *testing.T) {
	at := time.Unix(1_790_000_040, 0)
	for _, from := range []string{"+40s", "1790000040", "1790000040.0", at.Format(time.RFC3339), at.Format("15:04"), at.Format(time.TimeOnly)} {
		got := sloctl(t, everySecond(0, 100), "eval --json --slo server.ttft:500 --to +1m10s - --from "+from).objects(t)[0]
		expect(t, got, fields{"offered": 30, "interval/seconds": 30, "goodput_lower_rps": 1})
	}
}

func TestTwoPeriodsAddUpToTheRun(t *testing.T) {
	for run, figure := range map[string]string{"incident": "details/engine/abandoned", "crash": "details/engine/outage_seconds"} {
		line := "eval --json --slo server.ttft:500 @captures/" + run
		whole, before := sloctl(t, "", line).objects(t)[0], sloctl(t, "", line+" --to +70s").objects(t)[0]
		// The end was moved to a scrape, and a moment after a scrape is moved back to it. In an outage nothing moves.
		cut := time.Unix(0, int64(before["interval/ended_at_ns"].(float64))).Add(time.Millisecond)
		after := sloctl(t, "", line+" --from "+cut.Format(time.RFC3339Nano)).objects(t)[0]
		for _, path := range []string{figure, "offered", "met", "interval/seconds"} {
			assert.Positive(t, before[path], path)
			assert.Positive(t, after[path], path)
			assert.InDelta(t, whole[path], before[path].(float64)+after[path].(float64), 0.002, path)
		}
	}
}

func TestAPeriodMayLieInsideAnOutage(t *testing.T) {
	assert.InDelta(t, 50, engineOf(t, ttftAt90+"--from +100s --to +150s @captures/crash")["outage_seconds"], 0.1)
}

func TestAPeriodThatIsEmptyOrUnclearNeverPasses(t *testing.T) {
	for _, c := range []struct {
		stdin, flags, message string
		code                  int
	}{
		{"", "--from +1h @captures/incident", "no request ended in the period", 3},
		{"", "--to 5 @captures/crash", "no request ended in the period", 3},
		{everySecond(0, 9), "--to +9s - @captures/crash/scrapes", "the scrapes do not cover the period", 3},
		{everySecond(0, 9), "--from +5s --to +2s -", "the period is empty", 2},
		{everySecond(0, 9), "--from noon -", "write a time as", 2},
		{everySecond(0, 1) + everySecond(200_000, 1), "--from 14:05 -", "more than once", 2},
		{everySecond(0, 9) + `{"name":"s","start_unix_ns":0,"end_unix_ns":0,"attributes":{"gen_ai.latency.time_to_first_token":9}}`, "--from +1s -", "no time", 3},
	} {
		got := sloctl(t, c.stdin, "eval --slo server.ttft:500 --target 0.5 --gate "+c.flags)
		assert.Equal(t, c.code, got.code, c.flags)
		assert.Contains(t, got.stderr, c.message)
	}
}

func TestRunsFarApartGetANote(t *testing.T) {
	assert.Contains(t, sloctl(t, everySecond(0, 100)+everySecond(3600, 100), "eval --slo server.ttft:500 -").stderr, "sloctl compare")
	assert.Empty(t, sloctl(t, everySecond(0, 100)+everySecond(120, 100), "eval --slo server.ttft:500 -").stderr)
	assert.NotContains(t, sloctl(t, "", "eval --slo server.ttft:500 @captures/crash").stderr, "sloctl compare")
}

func TestTwoRunsRecordedSideBySideGetANote(t *testing.T) {
	const eval = "eval --slo server.ttft:500 "
	assert.Contains(t, sloctl(t, "", eval+"@captures/build-old @captures/build-slower").stderr, "sloctl compare")

	earlier, later := t.TempDir(), t.TempDir()
	rotated, current := filepath.Join(earlier, "spans-1.jsonl"), filepath.Join(later, "spans.jsonl")
	require.NoError(t, os.WriteFile(rotated, []byte(everySecond(0, 100)), 0o600))
	require.NoError(t, os.WriteFile(current, []byte(everySecond(100, 100)), 0o600))
	for _, oneRun := range []string{
		rotated + " " + current, earlier + " " + later, later + " " + later, "@captures/build-old/scrapes @captures/build-old/spans.jsonl.gz",
	} {
		got := sloctl(t, "", eval+oneRun)
		assert.Equal(t, exitOK, got.code, oneRun)
		assert.NotContains(t, got.stderr, "sloctl compare", oneRun)
	}
}
