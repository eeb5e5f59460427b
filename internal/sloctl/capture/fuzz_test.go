package capture_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const histogramPage = "# TYPE vllm:e2e_request_latency_seconds histogram\r\n" +
	"vllm:e2e_request_latency_seconds_bucket{le=\"1\"} 1 \nvllm:e2e_request_latency_seconds_count 2\n"

// fuzzReader checks that any input is read or refused by name, and that compression changes neither.
func fuzzReader(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		plain, err := read(bytes.NewReader(input))
		if err != nil {
			require.ErrorAs(t, err, new(*capture.Error))
		}
		if bytes.HasPrefix(input, []byte("\x1f\x8b")) || bytes.HasPrefix(input, []byte("\x28\xb5\x2f\xfd")) {
			return
		}
		unzipped, unzippedErr := read(strings.NewReader(gzipped(t, string(input))))
		require.Equal(t, plain, unzipped)
		require.Equal(t, err == nil, unzippedErr == nil)
	})
}

func FuzzJSON(f *testing.F) {
	fuzzReader(f, oneSpan, "["+oneSpan+","+oneSpan+"]", beforeAttribute+beforeNested+afterNested+afterValues,
		`{"ttfts":[NaN],"itls":[[-Infinity]]}`, `{"event_type":"infer.request","status":"ok"}`)
}

func FuzzProtobuf(f *testing.F) {
	spans, err := (&ptrace.ProtoMarshaler{}).MarshalTraces(fixture.Spans(1, fixture.Attributes{fixture.TTFT: 1}))
	require.NoError(f, err)
	points, err := (&pmetric.ProtoMarshaler{}).MarshalMetrics(fixture.Scrape(f, histogramPage, time.Unix(1, 0)))
	require.NoError(f, err)
	fuzzReader(f, string(spans), frame(points)+frame(spans), within("", 1, 2, 2, 5, 6, 1, 2))
}

func FuzzPrometheus(f *testing.F) {
	fuzzReader(f, histogramPage, "vllm:e2e_request_latency_seconds_bucket{le=\"+Inf\"} 1\ra_b{c=\"\\\"\"} NaN 5\n")
}

func FuzzLogLines(f *testing.F) {
	fuzzReader(f, "loading\rReq: a Finish! RequestStats(status='finished', ttft_ms=1)\n", `data: {"choices":[{"arrival_time":1}]}`+"\n"+oneSpan)
}
