package sloctl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type result struct {
	code           int
	stdout, stderr string
}

// sloctl runs a command line, in which @ stands for the testdata folder.
func sloctl(tb testing.TB, stdin, line string) result {
	var stdout, stderr bytes.Buffer
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.Replace(args[i], "@", fixture.Path(tb, "testdata")+"/", 1)
	}
	code := Run(tb.Context(), "test", args, strings.NewReader(stdin), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

// objects returns each line of the output, with its fields under paths such as "interval/kind".
func (r result) objects(tb testing.TB) (objects []map[string]any) {
	require.Zero(tb, r.code, r.stderr)
	for line := range strings.Lines(r.stdout) {
		var object map[string]any
		require.NoError(tb, json.Unmarshal([]byte(line), &object))
		objects = append(objects, map[string]any{})
		flatten("", object, objects[len(objects)-1])
	}
	return objects
}

func flatten(prefix string, object, into map[string]any) {
	for key, value := range object {
		if nested, isObject := value.(map[string]any); isObject {
			flatten(prefix+key+"/", nested, into)
		} else {
			into[prefix+key] = value
		}
	}
}

type fields = map[string]any

func expect(t *testing.T, got map[string]any, want fields) {
	t.Helper()
	for path, value := range want {
		require.Contains(t, got, path)
		switch value.(type) {
		case int, float64:
			assert.InDelta(t, value, got[path], 1e-9, path)
		default:
			assert.Equal(t, value, got[path], path)
		}
	}
}

func flatSpans(ttfts ...string) (text string) {
	for i, ttft := range ttfts {
		text += fmt.Sprintf(`{"name":"llm_request","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"gen_ai.latency.time_to_first_token":%s}}`+"\n", (i+1)*1e9, (i+2)*1e9, ttft)
	}
	return text
}

func TestRequestsConform(t *testing.T) {
	for _, c := range fixture.ConformingRequests(t) {
		c.Record["event_type"], c.Record["phase"], c.Record["x_request_id"] = json.RawMessage(`"infer.request"`), json.RawMessage(`"measured"`), json.RawMessage(`"x"`)
		input, err := json.Marshal(c.Record)
		require.NoError(t, err)
		if c.HasSpan() {
			input = fmt.Appendf(input, `
{"resourceSpans":[{"scopeSpans":[{"spans":[{"attributes":[{"key":"gen_ai.request.id","value":{"stringValue":"cmpl-x-0"}},%s}]}]}]}`, c.SpanAttributes[1:])
		}
		got := sloctl(t, string(input), "eval --no-derive-tpot --per-request - --slo "+strings.Join(c.Flags, " --slo ")).objects(t)
		require.Len(t, got, 1)
		assert.Equal(t, c.Outcome, got[0]["outcome"], string(input))
		for key, want := range c.Criteria {
			for field, value := range want {
				assert.Equal(t, value, got[0]["criteria/"+key+"/"+field], "%s %s of %s", key, field, input)
			}
		}
	}
}

func TestGoodputIsTheBenchmarksOwn(t *testing.T) {
	for run, c := range map[string]struct {
		limits string
		good   int
	}{"steady": {"ttft:150,tpot:27,e2el:4500", 181}, "overload": {"ttft:15000,tpot:40 --goodput e2el:19000", 328}} {
		var own struct {
			Goodput float64 `json:"request_goodput"`
		}
		require.NoError(t, json.Unmarshal([]byte(fixture.Read(t, "captures", run, "bench.json.gz")), &own))
		got := sloctl(t, "", "eval --json --goodput "+c.limits+" @captures/"+run).objects(t)
		require.Len(t, got, 1)
		expect(t, got[0], fields{"met": c.good, "goodput_lower_rps": own.Goodput, "population_evaluated": "offered"})
	}
}

func TestTheIncident(t *testing.T) {
	for _, paths := range []string{"@captures/incident", "@captures/incident/scrapes @captures/incident/spans.jsonl.gz"} {
		got := sloctl(t, "", "eval --slo server.e2e:8000 "+paths)
		assert.Contains(t, got.stdout, "328/328 finished")
		assert.Contains(t, got.stdout, "328/488 offered")
	}
	got := sloctl(t, "", "eval --json --slo server.e2e:8000 --by gen_ai.request.model @captures/incident @captures/incident/spans.jsonl.gz")
	assert.Regexp(t, `skipped.*commands.txt, .*requests.jsonl.gz\n$`, got.stderr)
	expect(t, got.objects(t)[0], fields{
		"format": "stormlog.infer.slo_evaluation", "version": 1, "slo_name": "cli", "slo_source": "flags", "status": "evaluated", "reason": nil,
		"population_evaluated": "engine_finished", "offered": 328, "attainment_lower": 1, "interval/kind": "request_span", "cohort_valid": nil,
		"details/group/gen_ai.request.model": "sim-model-a", "details/engine/abandoned": 160, "details/engine/offered_attainment_lower": 328.0 / 488,
	})
}

func TestScrapesAlone(t *testing.T) {
	for _, paths := range []string{"metrics-after.prom.gz @captures/steady/metrics-before.prom.gz", "metrics-after.prom.gz"} {
		got := sloctl(t, "", "eval --json --slo server.ttft:150 @captures/steady/"+paths).objects(t)
		expect(t, got[0], fields{"population_evaluated": "engine_metrics", "met": nil, "attainment_lower": 134.0 / 301, "attainment_upper": 284.0 / 301})
	}
	got := sloctl(t, "", "eval --json --slo server.ttft:150 @captures/edge-v0 @captures/edge").objects(t)
	expect(t, got[0], fields{"details/engine/finished": 2 * 94, "details/engine/abandoned": 2 * 6})
}

func TestScrapesAsPeopleLeaveThem(t *testing.T) {
	before, after := fixture.Read(t, "captures/incident/metrics-before.prom.gz"), fixture.Read(t, "captures/incident/metrics-after.prom.gz")
	middle := fixture.Pages(t, "incident")[20]
	comments := regexp.MustCompile(`(?m)^#.*\n`)
	for name, c := range map[string]struct {
		files map[string]string
		code  int
		says  string
	}{
		"no comments":       {map[string]string{"a": comments.ReplaceAllString(before, ""), "b": comments.ReplaceAllString(after, "")}, exitUndecided, "328/488"},
		"a count cut short": {map[string]string{"1790000000": before, "1790000001": fixture.Pages(t, "incident")[19], "1790000002": middle[:strings.Index(middle, "} 290.0")+3], "z": after}, exitUndecided, "328/488"},
		"other files":       {map[string]string{"a": before, "b": after, "gpu": "DCGM_FI_DEV_GPU_UTIL 9\n", "run.yaml": "seed: 42\nmodel: m\n"}, exitUndecided, "328/488"},
		"no closing scrape": {map[string]string{"a": before, "b": ""}, exitUndecided, "miss much of the run"},
	} {
		folder := t.TempDir()
		for file, content := range c.files {
			require.NoError(t, os.WriteFile(filepath.Join(folder, file), []byte(content), 0o600))
		}
		got := sloctl(t, "", "eval --gate --target 0.99 --slo server.e2e:8000 @captures/incident/spans.jsonl.gz "+folder)
		assert.Equal(t, c.code, got.code, name)
		assert.Contains(t, got.stdout+got.stderr, c.says, name)
	}
}

func TestAnArtifact(t *testing.T) {
	span := `{"name":"llm_request","attributes":{"gen_ai.request.id":"cmpl-xe-0","gen_ai.latency.time_to_first_token":0.1}}`
	got := sloctl(t, span, "eval --json - @made-up/artifact.jsonl").objects(t)
	require.Len(t, got, 2)
	expect(t, got[0], fields{
		"slo_name": "own", "slo_source": "artifact", "details/case_id": "closed", "offered": 4, "met": 1, "missed": 1, "unknown": 2,
		"interval/kind": "measured_span", "interval/seconds": 4, "goodput_lower_rps": 0.25, "goodput_upper_rps": 0.75, "goodput_lower_output_tps": 2.5,
		"evidence_coverage": 0.5, "cohort_valid": true, "details/causes/network": 1,
	})
	expect(t, got[1], fields{
		"met": 1, "missed": 1, "interval/kind": "scheduled_window", "interval/numerator_cohort": "arrival_cohort", "goodput_lower_rps": 0.1,
		"cohort_valid": false, "cohort_issues": []any{"duplicate_request_id: 1"},
	})

	requests := sloctl(t, "", "eval --per-request --slo server.ttft:400 @made-up/artifact.jsonl").objects(t)
	for i, reason := range []any{nil, nil, "conflicting_spans", "several_spans", "no_joined_span"} {
		assert.Equal(t, reason, requests[i]["criteria/server.ttft/reason"])
	}
	expect(t, sloctl(t, "", "eval --json @made-up/artifact.jsonl").objects(t)[1],
		fields{"status": "unmeasurable", "reason": "server.ttft: no_joined_span", "attainment_lower": nil, "attainment_upper": nil, "goodput_upper_rps": nil})
}

func TestAJoinIDInTwoCasesSpoilsBoth(t *testing.T) {
	const record = `{"event_type":"infer.request","phase":"measured","status":"ok","case_id":%q,"request_id":"0","x_request_id":%q,"ttft_ms":1}` + "\n"
	got := sloctl(t, fmt.Sprintf(record, "a", "x")+fmt.Sprintf(record, "b", "x")+fmt.Sprintf(record, "c", "y"), "eval --json --slo ttft:5 -").objects(t)
	for i, valid := range []bool{false, false, true} {
		expect(t, got[i], fields{"cohort_valid": valid})
	}
}

func TestComponentsThatShareAPolicyKeepTheirOwnMatch(t *testing.T) {
	const policies = "{policies: [{name: chat, match: {tier: %s}, criteria: {server.e2e: 1s}}]}"
	config := fixture.Write(t, "collector.yaml", fmt.Sprintf("processors: {slo/a: "+policies+", slo/b: "+policies+", slo/c: "+policies+"}", "a", "b", "a"))
	const span = `{"name":"s","attributes":{"tier":%q,"gen_ai.latency.e2e":%v}}` + "\n"
	got := sloctl(t, fmt.Sprintf(span, "a", 0.5)+fmt.Sprintf(span, "b", 9), "eval --json - --config "+config).objects(t)
	require.Len(t, got, 2)
	expect(t, got[0], fields{"met": 1, "missed": 0})
	expect(t, got[1], fields{"met": 0, "missed": 1, "details/component": "processors::slo/b"})
	assert.Equal(t, 1, strings.Count(sloctl(t, "", "rules --config "+config).stdout, "alert: SLONoData"))
}

func TestLogsAndResponses(t *testing.T) {
	const eval = "eval --json --slo server.ttft:500 --slo server.tpot:20 "
	log := fixture.Read(t, "made-up/tokenspeed.log")
	for _, text := range []string{
		log, strings.ReplaceAll(log, "\n", "\r"), strings.ReplaceAll(log, "\n", "\r\n"),
		`{"level":"info"}` + "\n" + log, "\nLoading \b\b 50%\n" + log, "world_size 8\n" + log,
	} {
		expect(t, sloctl(t, text, eval+"-").objects(t)[0], fields{"met": 1, "missed": 2, "details/causes/failed": 1})
	}
	stream := fixture.Read(t, "made-up/fastdeploy.sse")
	for _, text := range []string{stream, strings.NewReplacer("data: [DONE]", "", "data: ", "").Replace(stream), stream + stream[:120], strings.ReplaceAll(stream, "\n", "\r")} {
		expect(t, sloctl(t, text, eval+"-").objects(t)[0], fields{"met": 1, "missed": 1})
	}
	assert.Contains(t, sloctl(t, stream[:120]+"\n"+stream, eval+"-").stderr, "standard input:1: not valid JSON")
}

func TestClientSpansAreJoinedAsTheyAreLive(t *testing.T) {
	clients, err := (&ptrace.JSONMarshaler{}).MarshalTraces(fixture.IncidentClients(t))
	require.NoError(t, err)
	got := sloctl(t, string(clients), "eval --json --config @../examples/clients.yaml - @captures/incident/spans.jsonl.gz").objects(t)
	expect(t, got[0], fields{"offered": 488, "details/causes/failed": 161, "evidence_coverage": 1})
}

func TestReachedIsALimitThatWouldHold(t *testing.T) {
	const steady = " @captures/steady/spans.jsonl.gz"
	reached := sloctl(t, "", "eval --json --target 0.9 --slo server.ttft:1"+steady).objects(t)[0]["details/reached/server.ttft/value_ms"].(float64)
	for limit, code := range map[float64]int{reached: exitOK, reached * 0.997: exitFailed} {
		assert.Equal(t, code, sloctl(t, "", fmt.Sprintf("eval --gate --target 0.9 --slo server.ttft:%v%s", limit, steady)).code)
	}
}

func TestTextFromTheInputStaysText(t *testing.T) {
	const span = `{"name":"s","end_unix_ns":1,"attributes":{"gen_ai.latency.e2e":9,"gen_ai.request.id":"</code><script>","m":"<img src=x>\u001b[2J\n"}}`
	file := filepath.Join(t.TempDir(), "report.html")
	got := sloctl(t, span, "eval --slo server.e2e:1 --by m - --html "+file)
	assert.Contains(t, got.stdout, `m=<img src=x>\x1b[2J\n`)
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(page), "&lt;script&gt;")
	assert.NotRegexp(t, "<script|<img", string(page))
	for _, flag := range []string{"--json", "--per-request"} {
		got = sloctl(t, strings.ReplaceAll(span, "<", "\u009b"), "eval --slo server.e2e:1 --by m - "+flag)
		assert.Contains(t, got.stdout, `\u009b`)
		assert.NotContains(t, got.stdout, "\u009b")
	}
}

func TestExamplePoliciesLoad(t *testing.T) {
	files, err := filepath.Glob(fixture.Path(t, "examples/policies/*.json"))
	require.NoError(t, err)
	assert.Len(t, sloctl(t, "", "eval --json @captures/steady --slo-file "+strings.Join(files, " --slo-file ")).objects(t), len(files))
}

// Each seed is of one format, so the fuzzer reaches every reader, and every report of what it read.
func FuzzEval(f *testing.F) {
	f.Add(flatSpans("0.1", "-Infinity", "1e300"))
	for _, name := range []string{"artifact.jsonl", "tokenspeed.log", "fastdeploy.sse"} {
		f.Add(fixture.Read(f, "made-up", name))
	}
	f.Add(`{"duration":2,"ttfts":[0.1,0],"itls":[[0.1],[]],"output_lens":[2,0],"errors":["","x"],"start_times":[1,2]}`)
	f.Add("# TYPE vllm:e2e_request_latency_seconds histogram\nvllm:e2e_request_latency_seconds_bucket{le=\"1\"} 1\nvllm:e2e_request_latency_seconds_count 2\n")
	f.Add(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"endTimeUnixNano":"9","attributes":[{"key":"gen_ai.latency.e2e","value":{"intValue":"1"}}]}]}]}]}`)
	f.Add("\x00\x00\x00\x02\x0a\x00")
	f.Fuzz(func(t *testing.T, input string) {
		got := sloctl(t, input, "eval --json --slo server.e2e:500 --goodput tpot:50 - --html "+filepath.Join(t.TempDir(), "r.html"))
		if got.code != exitOK {
			require.Equal(t, exitInput, got.code)
			require.Contains(t, got.stderr, "standard input")
			return
		}
		for _, object := range got.objects(t) {
			if lower, known := object["attainment_lower"].(float64); known {
				require.True(t, 0 <= lower && lower <= object["attainment_upper"].(float64) && lower <= 1)
			}
		}
	})
}
