package sloctl

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type files = map[string]string

func tree(tb testing.TB, contents files) string {
	root := tb.TempDir()
	for name, content := range contents {
		require.NoError(tb, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(tb, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

// page is a scrape of an idle vLLM. Its fast and slow requests finished, and its lost ones had a fast first token.
// Those that gave up had a slow one.
type page struct{ fast, slow, lost, gaveUp, born int }

func (p page) String() string {
	text := "# TYPE vllm:num_requests_running gauge\nvllm:num_requests_running 0\n# TYPE vllm:num_requests_waiting gauge\nvllm:num_requests_waiting 0\n"
	for name, fast := range map[string]int{"time_to_first_token": p.fast + p.lost, "e2e_request_latency": p.fast, "request_queue_time": p.fast} {
		slow := p.slow
		if name == "time_to_first_token" {
			slow += p.gaveUp
		}
		text += strings.ReplaceAll(fmt.Sprintf("# TYPE @ histogram\n@_bucket{le=\"0.5\"} %d\n@_bucket{le=\"+Inf\"} %d\n@_count %[2]d\n# TYPE @_created gauge\n@_created %d\n",
			fast, fast+slow, 1780000000+p.born), "@", "vllm:"+name+"_seconds")
	}
	return text
}

func (p page) without(metrics string) string {
	return regexp.MustCompile(`(?m)^.*(`+metrics+`).*\n`).ReplaceAllString(p.String(), "")
}

// tenantSpans returns requests of one second each, one after the other from the given second on.
func tenantSpans(tenant string, from, count int, ttft float64) (text string) {
	for i := from; i < from+count; i++ {
		text += fmt.Sprintf(`{"name":"llm_request","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"tenant":%q,"gen_ai.request.id":"r%[1]d","gen_ai.latency.time_to_first_token":%[4]v}}`+"\n",
			(i+1)*1e9, (i+2)*1e9, tenant, ttft)
	}
	return text
}

func TestWhatWasLeftOutMergedOrDoubtedBlocksTheGate(t *testing.T) {
	const ttft = "--slo server.ttft:500 --target 0.9 "
	var manyTenants string
	for i := range 1100 {
		manyTenants += tenantSpans(fmt.Sprint(i), i, 1, 0.1)
	}
	good, bad := tenantSpans("a", 0, 97, 0.1), tenantSpans("b", 2000, 3, 0.9)
	zero, hundred := page{}.String(), page{fast: 100}.String()
	var otlp string
	for _, scrape := range fixture.Scrapes(t, zero, hundred) {
		line, err := (&pmetric.JSONMarshaler{}).MarshalMetrics(scrape)
		require.NoError(t, err)
		otlp += string(line) + "\n"
	}
	config := func(settings string) string {
		return "--config " + fixture.Write(t, "collector.yaml", "processors: {slo: {"+settings+"}}")
	}
	const (
		policy  = "{name: p, attainment_target: 0.9, criteria: {server.ttft: 500ms}"
		request = `{"event_type":"infer.request","phase":%q,"status":"ok","case_id":"a","ttft_ms":1}` + "\n"
		client  = "--slo ttft:5 --target 0.9"
	)
	measured := fmt.Sprintf(request, "measured")
	var manyEngines strings.Builder
	manyEngines.WriteString(hundred)
	for i := range 10_001 {
		fmt.Fprintf(&manyEngines, "vllm:prompt_tokens_total{engine=\"%d\"} 0\n", i)
	}

	for name, c := range map[string]struct {
		flags string
		input files
		code  int
		says  string
	}{
		"a failing group in the overflow": {ttft + "--by tenant", files{"s": manyTenants + bad}, exitUndecided, "past the first 1000 are merged"},
		"an overflow with no miss":        {ttft + "--by tenant", files{"s": manyTenants}, exitOK, "past the first 1000 are merged"},
		"a misspelt attribute":            {ttft + "--by tennant", files{"s": good + bad}, exitUndecided, `no request has the attribute "tennant"`},
		"the same, with no miss":          {ttft + "--by tennant", files{"s": good}, exitOK, `no request has the attribute "tennant"`},
		"a list of attributes":            {ttft + "--by tenant,region", files{"s": good + bad}, exitUndecided, "give --by once for each"},
		"a misspelt dimension":            {config("dimensions: [tennant], policies: [" + policy + "}]"), files{"s": good + bad}, exitUndecided, "tennant"},
		"lost requests of no known group": {
			ttft + "--by tenant", files{"s": good + tenantSpans("b", 97, 3, 0.1), "0": zero, "1": page{fast: 100, lost: 5}.String()}, exitUndecided, "which groups the 5 requests",
		},
		"too many for any sharing out": {
			ttft + "--by tenant", files{"s": good + tenantSpans("b", 97, 3, 0.1), "0": zero, "1": page{fast: 100, gaveUp: 50}.String()}, exitFailed, "over all groups",
		},
		"an empty file":               {ttft, files{"s": good, "t": ""}, exitUndecided, "the file is empty"},
		"a file of notes":             {ttft, files{"s": good, "t": "We ran it twice.\n"}, exitOK, "skipped"},
		"a copy of spans with no ids": {ttft, files{"s": good, "copy": good, "t": tenantSpans("b", 100, 20, 0.9)}, exitUndecided, "count twice"},
		"a policy with no target":     {config("policies: [" + policy + "}, {name: q, criteria: {server.ttft: 1ms}}]"), files{"s": good}, exitOK, "policy q has no target"},
		"a condition that has an error": {
			config("policies: [" + policy + `, conditions: ['span.attributes["tenant"] == "a" or Substring(span.attributes["tenant"], 0, 9) == "b"']}]`),
			files{"s": good + bad},
			exitUndecided, "could not be evaluated were left out",
		},

		"scrapes with no counts":    {ttft, files{"s": good, "0": page{}.without("seconds"), "1": page{}.without("seconds")}, exitUndecided, "no count of finished"},
		"an idle server beside one": {ttft, files{"a/0": zero, "a/1": hundred, "b/0": page{}.without("seconds"), "b/1": page{}.without("seconds")}, exitOK, ""},
		"one server with only TTFT": {ttft, files{"a/0": zero, "a/1": hundred, "b/0": page{}.without("e2e"), "b/1": page{lost: 90}.without("e2e")}, exitUndecided, "no count of finished"},
		"no TTFT to show the lost":  {"--slo server.e2e:500 --target 0.9", files{"0": page{fast: 9, lost: 90}.without("first_token")}, exitUndecided, "lacks the TTFT histogram"},
		"a histogram of one server": {
			"--slo server.queue:500 --target 0.9", files{"a/0": hundred, "b/0": page{slow: 100}.without("queue")}, exitUndecided, "has 100 requests, but the engines count 200",
		},
		"a lifetime beside a run":    {ttft, files{"a/0": zero, "a/1": page{slow: 9}.String(), "b/0": hundred}, exitUndecided, "covers another time"},
		"two servers with no times":  {ttft, files{"a0": zero, "a1": page{slow: 9}.String(), "b0": page{fast: 999, born: 1}.String()}, exitUndecided, "two servers or runs"},
		"two servers, one at a time": {ttft, files{"a1790000000": zero, "a1790000010": page{slow: 9}.String(), "b1790000020": page{fast: 999, born: 1}.String()}, exitUndecided, "two servers or runs"},
		"one server, named by phase": {ttft, files{"before-1790000000": zero, "1790000010": zero, "1790000020": hundred, "after-1790000030": hundred}, exitOK, "100 offered"},
		"a page of neither server": {
			ttft,
			files{"a1790000000": zero, "a1790000010": hundred, "b1790000000": zero, "b1790000010": hundred, "last": page{fast: 100, slow: 99}.String()},
			exitUndecided, "which of the folder's servers",
		},
		"OTLP metrics beside pages": {ttft, files{"otlp": otlp, "0": zero, "1": page{fast: 100, slow: 20}.String()}, exitUndecided, "both as OTLP and as Prometheus text"},
		"too many engines":          {ttft, files{"0": zero, "1": hundred, "2": manyEngines.String()}, exitUndecided, "engines past the limit"},

		"an artifact's unknown phase":     {client, files{"a": measured + fmt.Sprintf(request, "Measured")}, exitUndecided, "were left out"},
		"an artifact that only warmed up": {client, files{"a": measured, "b": fmt.Sprintf(request, "warmup")}, exitUndecided, "no measured requests"},
		"a case with no requests":         {client, files{"a": measured + `{"event_type":"infer.phase_window","phase":"measured","case_id":"b"}` + "\n"}, exitUndecided, `case "b"`},
		"scrapes beside an artifact":      {client, files{"a": measured, "0": zero, "1": hundred}, exitOK, "engine metrics are not used"},
		"other spans beside an artifact":  {client, files{"a": measured, "s": bad}, exitOK, "3 spans for the artifacts' 1 requests"},
	} {
		t.Run(name, func(t *testing.T) {
			got := sloctl(t, "", "eval --gate "+c.flags+" "+tree(t, c.input))
			assert.Equal(t, c.code, got.code, got.stderr)
			assert.True(t, strings.Contains(got.stdout+got.stderr, c.says), got.stderr)
		})
	}
}

func TestGroupsShareTheRunsDurationAndItsLostRequests(t *testing.T) {
	line := "eval --slo server.ttft:500 --by tenant " +
		tree(t, files{"s": tenantSpans("a", 0, 97, 0.1) + tenantSpans("b", 97, 3, 0.1), "0": page{}.String(), "1": page{fast: 100, lost: 5}.String()})
	expect(t, sloctl(t, "", line+" --json").objects(t)[1], fields{
		"interval/seconds": 100, "goodput_lower_rps": 0.03,
		"details/engine/shared": true, "details/engine/offered_attainment_lower": 3.0 / 8, "details/engine/offered_attainment_upper": 1,
	})
	text := sloctl(t, "", line).stdout
	assert.Contains(t, text, "3 met, of 3 finished")
	assert.NotContains(t, text, "/105 offered")
}

func TestPagesThatAreEasyToMisread(t *testing.T) {
	pods := sloctl(t, "", "eval --slo server.ttft:500 --target 0.95 --gate @faults/pods-one-folder")
	assert.Equal(t, exitFailed, pods.code)
	assert.Regexp(t, `60.0% +60 offered`, pods.stdout)

	ttftOnly := sloctl(t, "", "eval --slo server.ttft:500 --target 0.99 --gate @faults/ttft-only-page")
	assert.Equal(t, exitUndecided, ttftOnly.code)
	assert.NotContains(t, ttftOnly.stdout, "0 offered")

	assert.Contains(t, sloctl(t, "", "eval --slo server.ttft:500 --slo server.tpot:50 @faults/tpot-old-name").stdout, "write server.itl")
	assert.Regexp(t, `server.itl +50 ms .* 90 +10 `, sloctl(t, "", "eval --slo server.itl:50 @faults/tpot-old-name").stdout)

	assert.Regexp(t, `attainment +10.0% +10 offered`, sloctl(t, page{fast: 1, slow: 9}.String(), "eval --slo server.ttft:500 -").stdout)
}

func TestSpansGivenTwiceCountOnceHoweverFarApart(t *testing.T) {
	config := fixture.Write(t, "collector.yaml", "processors: {slo: {dedupe: {max_spans: 10}, policies: [{name: p, criteria: {server.e2e: 10s}}]}}")
	spans, _, _ := recorded(t, "steady")
	got := sloctl(t, spans+spans, "eval --json - --config "+config)
	expect(t, got.objects(t)[0], fields{"offered": 301})
	assert.Contains(t, got.stderr, "301 repeated spans")
}
