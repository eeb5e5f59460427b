package sloctl

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestABenchmarkSummaryBesideScrapesIsSkipped(t *testing.T) {
	const run = "faults/summary-beside-scrapes/run"
	got := sloctl(t, "", "eval --slo server.ttft:500 @"+run)
	require.Zero(t, got.code, got.stderr)
	assert.Contains(t, got.stdout, "80.0%  10 offered")
	assert.Contains(t, got.stderr, "result.json:1: skipped")

	alone := t.TempDir()
	require.NoError(t, os.Symlink(fixture.Path(t, "testdata/"+run+"/result.json"), filepath.Join(alone, "result.json")))
	for _, paths := range []string{alone, "@" + run + "/after.txt @" + run + "/result.json"} {
		got = sloctl(t, "", "eval --slo server.ttft:500 "+paths)
		assert.Equal(t, exitInput, got.code, paths)
		assert.Contains(t, got.stderr, "--save-detailed")
	}
}

func TestLinkedScrapesCountAsIfTheyWereThere(t *testing.T) {
	const eval = "eval --slo server.e2e:8000 "
	crash, linked := fixture.Path(t, "testdata/captures/crash"), t.TempDir()
	for _, name := range []string{"scrapes", "spans.jsonl.gz"} {
		require.NoError(t, os.Symlink(filepath.Join(crash, name), filepath.Join(linked, name)))
	}
	want := sloctl(t, "", eval+"@captures/crash/scrapes @captures/crash/spans.jsonl.gz")
	require.Contains(t, want.stdout, "offered")
	input := regexp.MustCompile(`Input: .*`)
	assert.Equal(t, input.ReplaceAllString(want.stdout, ""), input.ReplaceAllString(sloctl(t, "", eval+linked).stdout, ""))
}
