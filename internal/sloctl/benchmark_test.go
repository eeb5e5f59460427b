package sloctl

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// spanStream is OTLP JSON lines with fresh ids, made as they are read.
type spanStream struct {
	workload fixture.Workload
	batches  int
	line     bytes.Buffer
	// making is the time that went into the input, and liveHeap the most memory in use.
	making   time.Duration
	liveHeap uint64
}

func (s *spanStream) Read(p []byte) (int, error) {
	if s.line.Len() == 0 {
		if s.batches--; s.batches < 0 {
			return 0, io.EOF
		}
		start := time.Now()
		if s.batches%64 == 0 {
			runtime.GC()
			live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
			metrics.Read(live)
			s.liveHeap = max(s.liveHeap, live[0].Value.Uint64())
		}
		line, err := (&ptrace.JSONMarshaler{}).MarshalTraces(s.workload.Next())
		if err != nil {
			return 0, err
		}
		s.line.Write(append(line, '\n'))
		s.making += time.Since(start)
	}
	return s.line.Read(p)
}

func BenchmarkEvalOfAHundredThousandAndAMillionSpans(b *testing.B) {
	workload := fixture.NewWorkload(b, "overload", nil)
	for b.Loop() {
		var perSpan, heap [2]float64
		for i, spans := range []int{100_000, 1_000_000} {
			input, start := &spanStream{workload: workload, batches: spans / fixture.BatchSpans}, time.Now()
			require.Zero(b, Run(b.Context(), "", []string{"eval", "--slo", "server.ttft:500", "--slo", "server.tpot:50", "-"}, input, io.Discard, io.Discard))
			perSpan[i], heap[i] = float64(time.Since(start)-input.making)/float64(spans), float64(input.liveHeap)/1e6
		}
		b.ReportMetric(perSpan[1], "ns/span")
		b.ReportMetric(perSpan[1]/perSpan[0], "x-time/span")
		b.ReportMetric(heap[1], "heap-MB")
		b.ReportMetric(heap[1]/heap[0], "x-heap")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkEvalOnOneCoreAndOnAll reports the wall time on all cores over that on one. On two idle cores 0.5 is the best possible.
func BenchmarkEvalOnOneCoreAndOnAll(b *testing.B) {
	const batches = 400
	input, err := io.ReadAll(&spanStream{workload: fixture.NewWorkload(b, "overload", nil), batches: batches})
	require.NoError(b, err)
	path := tree(b, files{"spans.jsonl": string(input)})
	all := runtime.GOMAXPROCS(0)
	defer runtime.GOMAXPROCS(all)
	var took [2]time.Duration
	for b.Loop() {
		for i, cores := range []int{1, all} {
			runtime.GOMAXPROCS(cores)
			runtime.GC()
			start := time.Now()
			require.Zero(b, sloctl(b, "", "eval --slo server.ttft:500 --slo server.tpot:50 "+path).code)
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1])/float64(b.N*batches*fixture.BatchSpans), "ns/span")
	b.ReportMetric(float64(took[1])/float64(took[0]), "x-one-core")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkEvalOfAHundredAndNineHundredEngines reports the ratio of the times for each engine, which is 1 if time is linear.
func BenchmarkEvalOfAHundredAndNineHundredEngines(b *testing.B) {
	sizes := []int{100, 900}
	var folders []string
	for _, engines := range sizes {
		pages := files{}
		for i := range 20 * engines {
			pages[fmt.Sprintf("%d/%d", i%engines, 1790000000+15*(i/engines))] = page{fast: i / engines}.String()
		}
		folders = append(folders, tree(b, pages))
	}
	for b.Loop() {
		var perEngine [2]float64
		for i, folder := range folders {
			start := time.Now()
			require.Zero(b, sloctl(b, "", "eval --slo server.ttft:500 "+folder).code)
			perEngine[i] = float64(time.Since(start)) / float64(sizes[i])
		}
		b.ReportMetric(perEngine[1]/perEngine[0], "x-time/engine")
	}
	b.ReportMetric(0, "ns/op")
}
