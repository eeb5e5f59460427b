package source_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// Each engine has one table. But for vLLM's ids, the inputs are made up from the engines' sources.

var catalog = source.NewCatalog(source.Options{DeriveTPOT: true})

type attrs = fixture.Attributes

// table maps an input's name to the input, and to words that its summary must have; none for no request.
type table[T any] map[string]struct {
	input T
	want  string
}

// summary has a word for each value, and for the cause of a miss on each criterion.
func summary(r *source.Request) []string {
	words := []string{r.Success.String(), fmt.Sprint("client=", r.Client), fmt.Sprint("tokens=", r.InputTokens, "/", r.OutputTokens), "join=" + r.JoinID, "or=" + r.OtherJoinID}
	for key, value := range r.Values {
		name := strings.TrimPrefix(policy.Key(key).String(), "server.")
		if !value.Known() {
			words = append(words, name+"="+value.Reason.String())
			continue
		}
		strict := &policy.Policy{Criteria: []policy.Criterion{{Key: policy.Key(key), MaxMS: 1e-9}}}
		words = append(words, fmt.Sprintf("%s=%.6g", name, value.MS), name+":"+judge.Request(strict, &r.Observation).Cause.String())
	}
	return words
}

func (cases table[T]) check(t *testing.T, read func(T, *source.Request) bool) {
	t.Helper()
	for name, c := range cases {
		var request source.Request
		if found := read(c.input, &request); assert.Equal(t, c.want != "", found, name) && found {
			assert.Subset(t, summary(&request), strings.Fields(c.want), name)
		}
	}
}

// readSpan makes a span of two seconds. The attribute "name" is its name, and "client" makes it a client's.
func readSpan(attributes attrs, request *source.Request) bool {
	span := fixture.First(fixture.Spans(1, attributes.With(attrs{"name": nil, "client": nil})))
	span.SetStartTimestamp(span.EndTimestamp() - pcommon.Timestamp(2*time.Second))
	span.SetName(fmt.Sprint(attributes["name"]))
	if attributes["client"] != nil {
		span.SetKind(ptrace.SpanKindClient)
	}
	reader := catalog.NewSpanReader(true)
	return reader.Read(span, selector.NewSchema(nil).NewLabels(), request)
}

func readLog(body any, request *source.Request) bool {
	record := plog.NewLogRecord()
	if err := record.Body().FromRaw(body); err != nil {
		panic(err)
	}
	var log source.Log
	found := catalog.ReadLog(record, &log)
	*request = log.Request
	return found
}

const reasons = "gen_ai.response.finish_reasons"

func TestVLLM(t *testing.T) {
	id := func(id string) attrs { return attrs{fixture.TTFT: 1, fixture.RequestID: id} }
	table[attrs]{
		"a completion":       {id("cmpl-req-7-0"), "join=req-7 unverified"},
		"a chat":             {id("chatcmpl-req-7"), "join=req-7"},
		"one of many inputs": {id("chatcmpl-req_1"), "join=req_1 or=req"},
		"a V1 sibling":       {id("2_cmpl-req-0"), "join=req"},
		"a V0 sibling":       {id("cmpl-req-0_parallel_sample_2"), "join=req"},
		"a beam":             {id("cmpl-req-0-beam-3"), "join=req"},
		"an embedding":       {id("embd-req-12"), "join=req"},
		"start-up":           {attrs{"code.function": "load_weights"}, ""},
	}.check(t, readSpan)
}

func TestSGLang(t *testing.T) {
	span := attrs{"module": "sglang::request", "rid": "abc", fixture.TTFT: 1.0, fixture.E2E: 1.5, fixture.Prefill: 0.9, fixture.Decode: 0.5, fixture.Output: 11, reasons: `["stop"]`}
	table[attrs]{
		"its prefill includes the queue": {span, "ok ttft=1000 ttft:unattributed tpot=50 queue=span_attribute_missing:gen_ai.latency.time_in_queue join=abc"},
		"a slow frontend":                {span.With(attrs{fixture.Prefill: 0.1}), "ttft:frontend"},
		"an abort":                       {span.With(attrs{reasons: `[{"type": "abort", "message": "x"}]`}), "failed"},
		"an old release has no e2e":      {span.With(attrs{fixture.E2E: nil}), "e2e=span_attribute_missing:gen_ai.latency.e2e"},
		"a prefill leg":                  {span.With(attrs{"name": "Prefill Req abc", fixture.Output: 0, "gen_ai.request.max_tokens": 9}), "unverified"},
	}.check(t, readSpan)
}

func TestTensorRT(t *testing.T) {
	span := attrs{fixture.RequestID: 7, fixture.TTFT: 1.0, fixture.E2E: 1.5, fixture.Queue: 0.1, fixture.Prompt: 5, fixture.Output: 11, "gen_ai.request.max_tokens": 99, reasons: `["length"]`}
	table[attrs]{
		"a request":          {span, "ok tpot=50 ttft:unattributed tokens=5/11 join="},
		"a slow hand-over":   {span.With(attrs{"gen_ai.latency.kv_cache_transfer_time": 0.7}), "ttft:transfer e2e:transfer"},
		"-1 is unknown":      {span.With(attrs{fixture.TTFT: -1, fixture.Prompt: -1, fixture.Output: -1}), "ok ttft=negative_value tokens=0/0 tpot=span_attribute_missing:gen_ai.usage.completion_tokens"},
		"a cancellation":     {span.With(attrs{reasons: `["stop", "cancelled"]`}), "failed"},
		"a prefill-only leg": {span.With(attrs{reasons: `["not_finished"]`, fixture.Output: 0}), "unverified tpot=at_most_one_output_token"},
	}.check(t, readSpan)
}

func TestGenAIClients(t *testing.T) {
	span := attrs{"client": true, "gen_ai.operation.name": "chat", "gen_ai.response.id": "chatcmpl-x", "gen_ai.response.time_to_first_chunk": 0.5, "gen_ai.usage.output_tokens": 4}
	table[attrs]{
		"a stream":        {span, "client=true ok client.ttft=500 client.e2e=2000 client.tpot=500 client.ttft_from_intended=no_dispatch_lag join=x ttft=no_joined_span"},
		"no stream":       {span.With(attrs{"gen_ai.response.time_to_first_chunk": nil}), "client.ttft=no_client_ttft client.tpot=no_client_ttft_or_e2e"},
		"an error":        {span.With(attrs{"error.type": "429"}), "failed"},
		"cut short":       {span.With(attrs{reasons: []any{"error"}}), "failed"},
		"several choices": {span.With(attrs{"gen_ai.request.choice.count": 2}), "client.tpot=not_measured"},
		"an embedding":    {span.With(attrs{"gen_ai.operation.name": "embeddings"}), ""},
		"not a client's":  {span.With(attrs{"client": nil}), ""},
	}.check(t, readSpan)
}

func TestStormlog(t *testing.T) {
	span := attrs{
		"client": true, "gen_ai.operation.name": "chat", "stormlog.request.status": "ok", "stormlog.phase": "measured", source.StormlogRequestID: "x",
		"stormlog.time_to_first_token_seconds": 0.5, "stormlog.dispatch_lag_seconds": 0.25, "stormlog.output_tokens": 4, "stormlog.output_token_source": "server_usage",
	}
	table[attrs]{
		"a request":     {span, "ok client.ttft=500 client.ttft_from_intended=750 client.e2e=2000 client.e2e_from_intended=2250 client.tpot=500 join=x"},
		"a local count": {span.With(attrs{"stormlog.output_token_source": "tiktoken"}), "client.tpot=output_tokens_not_server_reported"},
		"a refusal":     {span.With(attrs{"stormlog.request.status": "rejected"}), "failed"},
		"a warm-up":     {span.With(attrs{"stormlog.phase": "warmup"}), ""},
	}.check(t, readSpan)
}

func TestTokenSpeed(t *testing.T) {
	lines := strings.Split(fixture.Read(t, "made-up/tokenspeed.log"), "\n")
	table[any]{
		"another line":  {lines[0], ""},
		"a request":     {lines[1], "ok ttft=100 e2e=1100 queue=10 tpot=20 tokens=200/51 ttft:prefill e2e:decode join=r1"},
		"a long queue":  {lines[2], "ttft:queue"},
		"an abort":      {lines[3], "failed ttft=not_measured queue=not_measured e2e=300"},
		"a parsed line": {map[string]any{"message": lines[1]}, "ttft=100"},
		"a cut line":    {lines[1][:200], ""},
	}.check(t, readLog)
}

func TestFastDeploy(t *testing.T) {
	const stamps = `"arrival_time":1790000000.0,"preprocess_end_time":1790000000.02,"inference_start_time":1790000000.1,` +
		`"engine_recv_first_token_time":1790000000.3,"engine_recv_latest_token_time":1790000001.3,"first_token_time":0.2`
	chunk := func(more string) string {
		return `data: {"id":"cmpl-7","choices":[],"usage":{"prompt_tokens":20,"completion_tokens":51},"metrics":{` + stamps + more + `}}`
	}
	table[any]{
		"the usage chunk":  {chunk(""), "unverified ttft=300 e2e=1300 queue=80 tpot=20 tokens=20/51 ttft:prefill e2e:decode join=7"},
		"the object alone": {"{" + stamps + "}", "ttft=300 e2e=1300 tpot=not_measured"},
		"a parsed map":     {map[string]any{"metrics": map[string]any{"arrival_time": 10.0, "inference_start_time": 10.1, "first_token_time": 0.2}}, "ttft=300 e2e=not_measured queue=not_measured"},
		"midstream":        {strings.Replace(chunk(""), "[]", `[{"finish_reason":null}]`, 1), "ttft=300 e2e=not_measured tpot=not_measured"},
		"an abort":         {strings.Replace(chunk(""), "[]", `[{"finish_reason":"abort"}]`, 1), "failed"},
		"a slow hand-over": {chunk(`,"wait_for_sending_cache_time":1790000000.3,"decode_recv_first_token_time":1790000001.0`), "e2e:transfer tpot:transfer ttft:prefill"},
		"a decode host that is behind": {
			chunk(`,"send_request_output_to_decode_time":1790000000.4,"decode_recv_first_token_time":1790000000.2`), "ttft=300 e2e=negative_value tpot=negative_value",
		},
		"the last token before the first": {chunk(`,"engine_recv_latest_token_time":1790000000.2`), "e2e=negative_value"},
		"vLLM's object of that name":      {`{"arrival_time":1,"metrics":{"time_to_first_token_ms":5}}`, ""},
	}.check(t, readLog)
}

func fuzzLog(f *testing.F, file string) {
	for line := range strings.Lines(fixture.Read(f, "made-up", file)) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var request source.Request
		if !readLog(line, &request) {
			return
		}
		for _, value := range request.Values {
			assert.True(t, judge.Millis(value.MS).Known())
		}
		assert.GreaterOrEqual(t, min(request.InputTokens, request.OutputTokens, float64(request.End)), 0.0)
	})
}

func FuzzTokenSpeed(f *testing.F) { fuzzLog(f, "tokenspeed.log") }
func FuzzFastDeploy(f *testing.F) { fuzzLog(f, "fastdeploy.sse") }

func TestALongListOfChoicesTakesNoMemory(t *testing.T) {
	line := `data: {"metrics":{"arrival_time":1,"first_token_time":1},"choices":[` + strings.Repeat(`{"finish_reason":"stop"},`, 20_000) + `{}]}`
	assert.Less(t, testing.AllocsPerRun(1, func() { assert.True(t, readLog(line, &source.Request{})) }), 1000.0)
}
