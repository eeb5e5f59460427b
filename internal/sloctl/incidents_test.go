package sloctl

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const ttftAt90 = "eval --slo server.ttft:5000 --target 0.9 "

const (
	// countSlack allows for the request or two by which the clients' log and the server differ.
	countSlack = 0.005
	// estimateSlack is for a lower bound that holds an estimate.
	estimateSlack = 0.02
)

func engineOf(t *testing.T, line string) map[string]any {
	engine := map[string]any{}
	for path, value := range sloctl(t, "", line+" --json").objects(t)[0] {
		if field, found := strings.CutPrefix(path, "details/engine/"); found {
			engine[field] = value
		}
	}
	return engine
}

// The known answers of testdata/README.md. The engine counts a call with n=2 as two requests.
func TestTheClientsTruthLiesWithinTheBounds(t *testing.T) {
	for run, c := range map[string]struct {
		want   fields
		outage float64
		code   int
	}{
		"queue-leavers":    {fields{"offered": 1158, "finished": 758, "abandoned": 400}, 0, exitFailed},
		"timeouts":         {fields{"offered": 702, "finished": 375, "abandoned": 327}, 0, exitFailed},
		"stall":            {fields{"offered": 722, "finished": 436, "abandoned": 286}, 120, exitFailed},
		"crash":            {fields{"abandoned": 0}, 150, exitUndecided},
		"untidy":           {fields{"offered": 537, "abandoned": 34, "stopped": 34, "driven_away": 0, "rejected": 0}, 0, exitOK},
		"idle-after-stops": {fields{"finished": 0, "abandoned": 22, "stopped": 22, "driven_away": 0}, 0, exitUndecided},
	} {
		t.Run(run, func(t *testing.T) {
			line := ttftAt90 + "@captures/" + run
			engine, truth := engineOf(t, line), fixture.ClientAttainment(t, run, 5)
			expect(t, engine, c.want)
			slack := countSlack
			if c.outage > 0 {
				slack = estimateSlack
			}
			assert.InDelta(t, c.outage, engine["outage_seconds"], c.outage/10)
			assert.LessOrEqual(t, engine["offered_attainment_lower"], truth+slack)
			assert.GreaterOrEqual(t, engine["offered_attainment_upper"], truth-countSlack)
			got := sloctl(t, "", line+" --gate")
			assert.Equal(t, c.code, got.code, got.stderr)
			assert.Contains(t, got.stdout, "Offered attainment")
		})
	}
}

func TestWhoWasDrivenAway(t *testing.T) {
	assert.GreaterOrEqual(t, engineOf(t, ttftAt90+"@captures/queue-leavers")["driven_away"], 377.0)
	assert.InDelta(t, 327, engineOf(t, "eval --slo server.e2e:8000 @captures/timeouts")["driven_away"], 16)
	expect(t, engineOf(t, "eval --slo server.ttft:1000 --slo server.e2e:10000 @captures/untidy"), fields{"driven_away": 0, "stopped": 34})
	expect(t, engineOf(t, "eval --slo server.e2e:8000 @captures/edge"), fields{"abandoned": 6, "stopped": nil, "outage_seconds": nil})
}

func TestFrontEndsThatCountDifferently(t *testing.T) {
	const e2e = "eval --slo server.e2e:5000 --target 0.99 @faults/"
	expect(t, engineOf(t, e2e+"vllm-lagging-front-end"), fields{"offered": 100, "abandoned": 0, "offered_attainment_lower": 1})
	assert.Equal(t, exitOK, sloctl(t, "", e2e+"vllm-lagging-front-end --gate").code)
	expect(t, engineOf(t, "eval --slo server.queue:1000 @faults/vllm-rust-queue"),
		fields{"offered": 100, "driven_away": 50, "offered_attainment_lower": 0.5, "offered_attainment_upper": 0.5})
	expect(t, engineOf(t, e2e+"vllm-rust-stop-buttons"), fields{"abandoned": 20, "failed": 0, "driven_away": 0})
	expect(t, engineOf(t, e2e+"vllm-streamed-input"), fields{"finished": 101, "driven_away": 0})

	const http = "http_requests_total{handler=\"/v1/completions\",method=\"POST\",status=\"2xx\"} %d\n" +
		"vllm:request_params_n_bucket{engine=\"0\",model_name=\"m\",le=\"+Inf\"} %[1]d\nvllm:request_params_n_count{engine=\"0\",model_name=\"m\"} %[1]d\n"
	page := func(name string, calls int) string {
		return fixture.Read(t, "faults/vllm-streamed-input", name) + "# TYPE http_requests_total counter\n# TYPE vllm:request_params_n histogram\n" + fmt.Sprintf(http, calls)
	}
	expect(t, engineOf(t, "eval --slo server.e2e:5000 "+folderOf(t, page("1790000000.prom.gz", 0), page("1790000060.prom.gz", 101))), fields{"finished": 101, "abandoned": 0})
}

// scrapesUntil copies a run's scrapes up to a Unix time.
func scrapesUntil(t *testing.T, run, last string) string {
	folder := t.TempDir()
	entries, err := os.ReadDir(fixture.Path(t, "testdata/captures", run, "scrapes"))
	require.NoError(t, err)
	for _, entry := range entries {
		if entry.Name() < last {
			require.NoError(t, os.WriteFile(filepath.Join(folder, entry.Name()), []byte(fixture.Read(t, "captures", run, "scrapes", entry.Name())), 0o600))
		}
	}
	return folder
}

func TestTheGateSaysWhyItDoesNotPass(t *testing.T) {
	const gate = "eval --gate --slo server.ttft:5000 --target "
	config := func(policy string) string {
		return "eval --gate --config " + fixture.Write(t, "collector.yaml", "processors: {slo: {policies: [{name: p, "+policy+"}]}}")
	}
	for line, says := range map[string]string{
		gate + "0.9 @captures/crash":         "an outage of 15",
		gate + "0.9 @captures/crash/scrapes": "an outage of 15",
		gate + "0.99 @captures/untidy":       "34 stop buttons",
		gate + "0.5 @captures/batched":       "prompts",
		config("criteria: {server.itl: {max: 5s, attainment_target: 0.9}}") + " @captures/crash/scrapes":                     "an outage of 15",
		config("attainment_target: 0.9, criteria: {server.ttft: 5s}, conditions: ['span.name != nil']") + " @captures/crash": "select none of the scrapes",
	} {
		got := sloctl(t, "", line)
		assert.Equal(t, exitUndecided, got.code, line)
		assert.Regexp(t, "gate undecided.*"+says, got.stderr, line)
	}
	assert.Equal(t, exitOK, sloctl(t, "", gate+"0.3 @captures/crash").code, "an outage too short to break the target")
	expect(t, engineOf(t, ttftAt90+"@captures/batched"), fields{"offered_attainment_lower": nil})
	assert.Regexp(t, `Offered attainment +at most (.*\n)+ +Abandoned +at least`, sloctl(t, "", gate+"0.5 @captures/batched").stdout)
	assert.NotContains(t, sloctl(t, "", gate+"0.9 @captures/crash").stderr, "several servers")
}

// The engine froze at 1798198513, and thawed two minutes later.
func TestAStallCutBeforeTheThawDoesNotPass(t *testing.T) {
	for last, outage := range map[string]float64{"1798198555": 40, "1798198630": 115} {
		line := ttftAt90 + scrapesUntil(t, "stall", last)
		assert.InDelta(t, outage, engineOf(t, line)["outage_seconds"], 8)
		assert.Contains(t, []int{exitFailed, exitUndecided}, sloctl(t, "", line+" --gate").code)
	}
}

func TestReachedCountsLostRequests(t *testing.T) {
	const eval, value = "eval --json @captures/timeouts --slo server.e2e:", "details/reached/server.e2e/value_ms"
	expect(t, sloctl(t, "", eval+"8000").objects(t)[0], fields{value: nil})
	assert.Regexp(t, `Up to 46.6% of requests never finished.*\n  So no limit is sure to hold for 99%`, sloctl(t, "", "eval @captures/timeouts --slo server.e2e:8000").stdout)
	reached := sloctl(t, "", eval+"8000 --target 0.5").objects(t)[0][value].(float64)
	assert.Equal(t, exitOK, sloctl(t, "", fmt.Sprint(eval, reached, " --target 0.5 --gate")).code)
	assert.NotEqual(t, exitOK, sloctl(t, "", fmt.Sprint(eval, reached*0.997, " --target 0.5 --gate")).code)
}

func TestARunInWhichNothingFinishedReportsItsLosses(t *testing.T) {
	for _, criterion := range []string{"server.e2e:8000", "server.ttft:5000"} {
		assert.Regexp(t, `Abandoned +22 (.*\n)+ +Stopped +22 `, sloctl(t, "", "eval @captures/idle-after-stops --slo "+criterion).stdout)
	}
	config := fixture.Write(t, "collector.yaml", "processors: {slo: {policies: [{name: p, match: {tier: a}, criteria: {server.e2e: 8s}}]}}")
	assert.Regexp(t, `Maybe lost +up to 22`, sloctl(t, "", "eval @captures/idle-after-stops --config "+config).stdout)
}

func TestChartsShadeAnOutageAndDrawNoLineAcrossIt(t *testing.T) {
	number := func(text string) float64 {
		value, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		return value
	}
	for _, run := range []string{"crash", "stall"} {
		file := filepath.Join(t.TempDir(), "report.html")
		require.Equal(t, exitOK, sloctl(t, "", ttftAt90+"@captures/"+run+" --html "+file).code)
		page, err := os.ReadFile(file)
		require.NoError(t, err)
		_, details, _ := strings.Cut(string(page), `class="details"`) // A budget burns in an outage too.
		shades := regexp.MustCompile(`<path class="fill outage" d="M([\d.]+) [\d.]+H([\d.]+)`).FindAllStringSubmatch(details, -1)
		require.Len(t, shades, 3, "one in each chart over time")
		lines := regexp.MustCompile(`<path class="line (?:good|bad|warn|neutral)" d="M([^"]+)"`).FindAllStringSubmatch(details, -1)
		require.NotEmpty(t, lines)
		for _, line := range lines {
			for stroke := range strings.SplitSeq(line[1], "M") {
				first, last := strings.Fields(stroke)[0], strings.Fields(stroke[strings.LastIndex(stroke, "L")+1:])[0]
				assert.True(t, number(last) <= number(shades[0][1]) || number(first) >= number(shades[0][2]), "%s: %s", run, stroke)
			}
		}
	}
}
