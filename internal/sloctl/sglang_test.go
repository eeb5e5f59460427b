package sloctl

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpansThatLookBetterThanTheyWere(t *testing.T) {
	for _, c := range []struct {
		criterion, fault     string
		met, missed, unknown int
		code                 int
	}{
		{"server.ttft:500", "sglang-probes", 0, 1, 0, exitFailed},
		{"server.e2e:8000", "sglang-refused", 10, 90, 0, exitFailed},
		{"server.tpot:50", "sglang-unstreamed", 0, 0, 1, exitUndecided},
		{"server.ttft:500", "sglang-unstreamed", 0, 0, 1, exitUndecided},
		{"server.ttft:100", "ttft-zero", 0, 0, 1, exitUndecided},
	} {
		t.Run(c.fault+" "+c.criterion, func(t *testing.T) {
			line := "eval --target 0.99 --slo " + c.criterion + " @faults/" + c.fault
			expect(t, sloctl(t, "", line+" --json").objects(t)[0], fields{"met": c.met, "missed": c.missed, "unknown": c.unknown})
			assert.Equal(t, c.code, sloctl(t, "", line+" --gate").code)
		})
	}
}

func TestSGLangsAbortsGiveBounds(t *testing.T) {
	const line = "eval --slo server.ttft:400 --target 0.99 @faults/sglang-aborts"
	expect(t, engineOf(t, line), fields{"finished": 60, "failed": 40, "offered_attainment_lower": 20.0 / 60, "offered_attainment_upper": 0.6})
	assert.Equal(t, exitFailed, sloctl(t, "", line+" --gate").code)
}

func TestAnAbortWithAFailedSpanCountsOnce(t *testing.T) {
	const span = `{"name":"Req","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"rid":"r%[1]d","gen_ai.response.model":"toy",%[3]s}}` + "\n"
	const answered = `"gen_ai.latency.time_to_first_token":0.2,"gen_ai.usage.completion_tokens":9,"gen_ai.response.finish_reasons":`
	// Of the 40 aborts, 5 were running, and so are among the 60 finished.
	var spans string
	for attributes, count := range map[string]int{answered + `"stop"`: 55, answered + `"abort"`: 5, `"gen_ai.latency.e2e":1`: 35} {
		for range count {
			spans += fmt.Sprintf(span, 1e9+len(spans), 2e9+len(spans), attributes)
		}
	}
	got := sloctl(t, spans, "eval --slo server.ttft:400 --json - @faults/sglang-aborts").objects(t)[0]
	expect(t, got, fields{"details/engine/offered_attainment_lower": 55.0 / 95, "details/engine/offered_attainment_upper": 55.0 / 95})
}
