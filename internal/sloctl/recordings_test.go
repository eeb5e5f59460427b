package sloctl

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const lower, upper = "offered_attainment_lower", "offered_attainment_upper"

// gated returns what a command line finds of the engines, and how its gate ends.
func gated(t *testing.T, line string) (engine map[string]any, gate result) {
	gate = sloctl(t, "", line+" --json --gate")
	engine = map[string]any{}
	for path, value := range (result{stdout: gate.stdout}).objects(t)[0] {
		if field, found := strings.CutPrefix(path, "details/engine/"); found {
			engine[field] = value
		}
	}
	return engine, gate
}

// The known answers of testdata/README.md. The width is the most that the bounds may lie apart.
func TestTheBoundsHoldWhatTheClientsSaw(t *testing.T) {
	for run, c := range map[string]struct {
		ttft, tpot float64
		flags      string
		want       fields
		width      float64
		code       int
	}{
		"new-surge":            {1000, 50, "", fields{"offered": 728, "abandoned": 376}, 0.02, exitFailed},
		"new-bad-requests":     {1000, 50, "--ignore-stopped", fields{"stopped": 37, "driven_away": 0}, 0, exitOK},
		"new-stall-after-idle": {1000, 50, "", fields{"offered": 217, "driven_away": 70}, 0.1, exitFailed},
		"new-two-api-servers":  {1000, 50, "", fields{"abandoned": 79}, 0.2, exitFailed},
		"new-kv-pressure":      {15000, 40, "", fields{"offered": 156, "abandoned": 0, "overdue": 0}, 0, exitFailed},
		"prefill-decode":       {1000, 50, "--prefill service.instance.id=prefill", fields{"offered": 392}, 0, exitFailed},
		"fleet-slow-replica":   {1000, 50, "", fields{"offered": 783}, 0, exitFailed},
		"fleet-rolling-update": {1000, 50, "", fields{"offered": 334, "killed": 0, "outage_seconds": 0}, 0, exitOK},
		"gpu-incident":         {500, 50, "", fields{"offered": 1393, "abandoned": 359}, 0.02, exitFailed},
		"gpu-noisy-neighbour":  {500, 50, "", fields{"offered": 1250}, 0, exitFailed},
		"gpu-day":              {500, 50, "", fields{"offered": 4997}, 0, exitFailed},
	} {
		t.Run(run, func(t *testing.T) {
			t.Parallel()
			engine, gate := gated(t, fmt.Sprintf("eval --slo server.ttft:%v --slo server.tpot:%v --target 0.99 %s @captures/%s", c.ttft, c.tpot, c.flags, run))
			truth := fixture.ClientsMet(t, run, c.ttft/1000, c.tpot/1000)
			expect(t, engine, c.want)
			assert.LessOrEqual(t, engine[lower], truth+countSlack)
			assert.GreaterOrEqual(t, engine[upper], truth-countSlack)
			assert.InDelta(t, engine[lower], engine[upper], c.width)
			assert.Equal(t, c.code, gate.code, gate.stderr)
		})
	}
}

// The transfers hang from 60 s on, and the first client leaves at 100 s.
func TestAStallAfterIdleDoesNotPassBeforeAnyClientLeaves(t *testing.T) {
	engine, gate := gated(t, "eval --slo server.ttft:1000 --target 0.99 "+scrapesUntil(t, "new-stall-after-idle", "1798217654"))
	expect(t, engine, fields{"abandoned": 0})
	assert.Positive(t, engine["overdue"])
	assert.Equal(t, exitFailed, gate.code, gate.stderr)
}

func TestIdleHoursAroundACrashChangeNothing(t *testing.T) {
	const threeHours, interval = 3 * 60 * 60, 5
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(fixture.Path(t, "testdata/captures/crash"))))
	scrapes, err := filepath.Glob(filepath.Join(folder, "scrapes", "*.prom.gz"))
	require.NoError(t, err)
	for file, step := range map[string]float64{scrapes[0]: -interval, scrapes[len(scrapes)-1]: interval} {
		at, err := strconv.ParseFloat(strings.TrimSuffix(filepath.Base(file), ".prom.gz"), 64)
		require.NoError(t, err)
		for range threeHours / interval {
			at += step
			require.NoError(t, os.Link(file, filepath.Join(folder, "scrapes", fmt.Sprintf("%.3f.prom.gz", at))))
		}
	}
	alone, _ := gated(t, ttftAt90+"@captures/crash")
	padded, gate := gated(t, ttftAt90+folder)
	assert.InDelta(t, alone[lower], padded[lower], estimateSlack)
	assert.LessOrEqual(t, padded[lower], fixture.ClientAttainment(t, "crash", 5)+estimateSlack)
	assert.Equal(t, exitUndecided, gate.code, gate.stderr)
}
