package status

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// largest has 16 policies of 1,000 models, each with five misses and an engine's counts.
func largest(tb testing.TB) *counts {
	var policies []string
	for i := range 16 {
		policies = append(policies, fmt.Sprintf("{name: policy_%d, attainment_target: 0.9, criteria: {server.e2e: 1s}}", i))
	}
	c, random := newCounts(tb, strings.Join(policies, ", ")), rand.NewChaCha8([32]byte{})
	for i, compiled := range c.Policies {
		for model := range 1000 {
			group := fmt.Sprintf("model-%03d", model)
			for _, ms := range []float64{1, 2000, 2000, 2000, 2000, 2000} {
				r := &source.Request{Weight: float64(1 + random.Uint64()%9), End: c.at.UnixNano() + int64(random.Uint64()%1e9)}
				_, _ = random.Read(r.TraceID[:])
				_, _ = random.Read(r.SpanID[:])
				r.Values[policy.ServerE2E] = judge.Value{MS: ms}
				judged := tally.Judged{Policy: i, Group: []byte(group), Request: r, Judgement: judge.Request(compiled.Policy, &r.Observation)}
				c.requests.Add([]tally.Judged{judged}, c.at.Add(time.Second))
			}
			engines := tally.NewEngines(compiled.Policy)
			engines.AddResults([tally.NumResults]float64{tally.Finished: 6}, true)
			c.engines.Add(tally.GroupID{Policy: i, Group: selector.Group(group)}, engines, c.at.UnixNano(), c.at)
		}
	}
	return c
}

// neverReusing makes a new report for each request.
func neverReusing(s *Source) http.Handler {
	h := &handler{answers: answers{source: s}}
	routes := h.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.answers.madeAt = time.Time{}
		routes.ServeHTTP(w, r)
	})
}

// reader keeps nothing of an answer but its size. If it has a stall, it calls that at the first bytes.
type reader struct {
	httptest.ResponseRecorder
	size  int
	stall func()
}

func (r *reader) Write(body []byte) (int, error) {
	if r.size == 0 && r.stall != nil {
		r.stall()
	}
	r.size += len(body)
	runtime.KeepAlive(body) // As a socket would.
	return len(body), nil
}

// stallReaders returns once each has stalled on an answer. They go on at the end of the test.
func stallReaders(tb testing.TB, handler http.Handler, count int) {
	var readers sync.WaitGroup
	stalled, resume := make(chan struct{}), make(chan struct{})
	for range count {
		r := &reader{stall: func() { stalled <- struct{}{}; <-resume }}
		readers.Go(func() { handler.ServeHTTP(r, httptest.NewRequest(http.MethodGet, Path, http.NoBody)) })
		<-stalled
	}
	tb.Cleanup(func() { close(resume); readers.Wait() })
}

// BenchmarkFreshAnswer gives the time and the size of an answer that is not reused, for a reader that takes gzip.
func BenchmarkFreshAnswer(b *testing.B) {
	handler := neverReusing(largest(b).Source)
	for name, target := range map[string]string{"page": "/", "json": Path, "json-of-ten-groups": Path + "?groups=10"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			request := httptest.NewRequest(http.MethodGet, target, http.NoBody)
			request.Header.Set("Accept-Encoding", "gzip")
			var r *reader
			start := fixture.ProcessCPU()
			for b.Loop() {
				r = &reader{}
				handler.ServeHTTP(r, request)
			}
			b.ReportMetric((fixture.ProcessCPU()-start).Seconds()*1e3/float64(b.N), "CPU-ms/op")
			b.ReportMetric(float64(r.size)/1e6, "MB-sent")
		})
	}
}

// BenchmarkStalledReaders gives the live heap that eight readers add, each of which has stalled on a JSON answer of its own.
func BenchmarkStalledReaders(b *testing.B) {
	liveMB := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	handler := neverReusing(largest(b).Source)
	handler.ServeHTTP(&reader{}, httptest.NewRequest(http.MethodGet, Path, http.NoBody))
	before := liveMB()
	stallReaders(b, handler, 8)
	b.ReportMetric(liveMB()-before, "MB-held")
	b.ReportMetric(0, "ns/op")
	runtime.KeepAlive(handler)
}
