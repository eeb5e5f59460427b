package source_test

import (
	"strings"
	"testing"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestAValueShorterThanItsPartsIsUnknown(t *testing.T) {
	span := attrs{fixture.TTFT: 0.5, fixture.E2E: 1.5, fixture.Queue: 0.1, fixture.Prefill: 0.3, fixture.Decode: 1.0, fixture.Output: 11}
	tensorRT := span.With(attrs{fixture.RequestID: 7, reasons: `["stop"]`, fixture.Prefill: nil, fixture.Decode: nil})
	table[attrs]{
		"a TTFT of 0":               {span.With(attrs{fixture.TTFT: 0.0}), "ttft=contradicted_value e2e=1500 tpot=100"},
		"a TTFT without the queue":  {span.With(attrs{fixture.TTFT: 0.3}), "ttft=contradicted_value"},
		"a TPOT that rests on it":   {span.With(attrs{fixture.TTFT: 0.0, fixture.Decode: nil}), "tpot=contradicted_value"},
		"clocks that differ little": {span.With(attrs{fixture.TTFT: 0.398}), "ttft=398"},
		"an e2e under the decoding": {span.With(attrs{fixture.E2E: 0.6}), "ttft=500 e2e=contradicted_value tpot=100"},
		"an e2e of 0 and one token": {span.With(attrs{fixture.E2E: 0.0, fixture.Decode: 0.0, fixture.Output: 1}), "e2e=contradicted_value tpot=at_most_one_output_token"},
		"a decoding time of 0":      {span.With(attrs{fixture.Decode: 0.0}), "ttft=500 e2e=1500 tpot=contradicted_value"},
		"an abort's huge prefill":   {span.With(attrs{fixture.Prefill: 9e5, fixture.Output: 0, "gen_ai.request.n": 1}), "failed ttft=500"},
		"TensorRT-LLM's TTFT":       {tensorRT.With(attrs{fixture.TTFT: 0.0}), "ttft=contradicted_value tpot=contradicted_value"},
		"TensorRT-LLM's e2e":        {tensorRT.With(attrs{fixture.E2E: 0.0}), "ttft=500 e2e=contradicted_value"},
	}.check(t, readSpan)

	const line = "Req: r1 Finish! RequestStats(status='finished', output_tokens=11, queue_ms=10.0, prefill_ms=80.0, ttft_ms=5.0, total_ms=1100.0)"
	table[any]{
		"TokenSpeed's TTFT": {line, "ttft=contradicted_value tpot=contradicted_value e2e=1100"},
		"a TTFT that fits":  {strings.Replace(line, "=5.0", "=100.0", 1), "ttft=100 tpot=100"},
	}.check(t, readLog)
}

func TestSGLangSpansThatAreNotWhatTheySeem(t *testing.T) {
	refused := attrs{"module": "sglang::request", "rid": "abc", fixture.E2E: 0.003}
	served := refused.With(attrs{fixture.TTFT: 1.0, fixture.E2E: 2.0, fixture.Prefill: 0.9, fixture.Decode: 1.0, fixture.Output: 21, reasons: `["stop"]`})
	atOnce := served.With(attrs{fixture.TTFT: 1.9999, fixture.Prefill: 1.99, fixture.Decode: 0.0001})
	const late = "ok ttft=contradicted_value tpot=contradicted_value "
	table[attrs]{
		"a refusal":                    {refused, "failed"},
		"an abort after a retraction":  {refused.With(attrs{fixture.TTFT: 0.001}), "failed"},
		"an embedding":                 {refused.With(attrs{fixture.Prompt: 9}), "unverified"},
		"a probe":                      {served.With(attrs{"rid": "HEALTH_CHECK_1"}), ""},
		"a probe by its request id":    {served.With(attrs{fixture.RequestID: "HEALTH_CHECK_1"}), ""},
		"another engine's request":     {attrs{fixture.TTFT: 1.0, fixture.RequestID: "HEALTH_CHECK_1"}, "ttft=1000"},
		"an unstreamed request":        {atOnce, late + "e2e=2000 e2e:unattributed"},
		"one of two tokens":            {atOnce.With(attrs{fixture.Output: 2, fixture.Decode: 0.0003}), late},
		"one of a release with no e2e": {atOnce.With(attrs{fixture.E2E: nil, fixture.Decode: nil}), late},
		"one token":                    {atOnce.With(attrs{fixture.Output: 1}), "ttft=1999.9"},
		"a very fast model":            {served.With(attrs{fixture.Decode: 0.01}), "ttft=1000 tpot=0.5"},
	}.check(t, readSpan)
}

func TestTokenSpeedsHealthProbeIsNoRequest(t *testing.T) {
	const stats = " Finish! RequestStats(status='finished', output_tokens=1, ttft_ms=20.0, total_ms=20.0)"
	table[any]{
		"a probe":   {"Req: HEALTH_CHECK_1790000000.5" + stats, ""},
		"a request": {"Req: r1" + stats, "ok ttft=20"},
	}.check(t, readLog)
}
