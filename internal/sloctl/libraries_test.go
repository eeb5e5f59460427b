package sloctl

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

type loggedCall struct {
	Case, Error string
	ResponseID  string `json:"response_id"`
	Aborted     bool   `json:"client_aborted"`
	TTFT        float64
}

func outcomesOf(t *testing.T, line string) map[any]int {
	outcomes := map[any]int{}
	for _, request := range sloctl(t, "", "eval --json --per-request "+line).objects(t) {
		outcomes[request["outcome"]]++
	}
	return outcomes
}

// Each run made 8 calls that completed and 5 that did not. Traceloop reports one of the 5 as complete.
func TestRecordedLibrariesAgreeWithTheirClientsLogs(t *testing.T) {
	for run, want := range map[string]map[any]int{
		"otel": {"met": 8, "missed": 4}, "openinference": {"met": 8, "missed": 3, "unknown": 1}, "traceloop": {"met": 9},
		"vercel": {"met": 8, "missed": 5}, "vercel-legacy": {"met": 8, "missed": 5}, "stalled-engine": {"missed": 20},
	} {
		assert.Equal(t, want, outcomesOf(t, "--slo client.e2e:60000 @captures/clients/"+run+"/spans.jsonl.gz"), run)
	}
}

func TestRecordedCallsHaveTheirTTFTAndTheirServerSpan(t *testing.T) {
	for run, wantTTFTs := range map[string]int{"otel": 0, "traceloop": 0, "vercel": 5, "vercel-legacy": 5} {
		byID := map[any]map[string]any{}
		for _, request := range sloctl(t, "", "eval --json --per-request --slo client.ttft:60000 --slo server.e2e:60000 @captures/clients/"+run+"/spans.jsonl.gz").objects(t) {
			byID[request["id"]] = request
		}
		ttfts, worst := 0, 0.0
		for _, call := range fixture.Lines[loggedCall](t, "captures/clients", run, "requests.jsonl.gz") {
			if call.Aborted || call.Error != "" {
				continue
			}
			request := byID[call.ResponseID]
			require.NotNil(t, request, "%s %s", run, call.Case)
			assert.Equal(t, "pass", request["criteria/server.e2e/outcome"], "%s %v", run, request)
			if ms, known := request["criteria/client.ttft/value_ms"].(float64); known {
				ttfts, worst = ttfts+1, max(worst, math.Abs(ms-1000*call.TTFT))
				t.Log(run, ms, 1000*call.TTFT)
				assert.True(t, strings.HasPrefix(call.Case, "stream"))
			}
		}
		assert.Equal(t, wantTTFTs, ttfts, run)
		assert.Less(t, worst, 200.0, "the log of a run's first call includes the library's start-up")
	}
}

func TestInternalAndOlderClientSpansCount(t *testing.T) {
	for _, file := range []string{"internal-kind", "legacy-request-type"} {
		assert.Equal(t, map[any]int{"met": 1, "missed": 1}, outcomesOf(t, "--slo client.e2e:2000 @faults/client-spans/"+file+".json.gz"), file)
	}
}
