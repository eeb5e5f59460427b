package sloprocessor

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const benchConfig = "policies: [" + fixture.BenchPolicy + "]"

func startBench(b *testing.B, yaml string) func(ptrace.Traces) {
	r := newRig(b, yaml)
	require.NoError(b, r.start())
	b.Cleanup(r.stop)
	return func(traces ptrace.Traces) { r.send(traces) }
}

func BenchmarkSpan(b *testing.B) {
	for _, run := range []string{"steady", "overload"} {
		b.Run(run, func(b *testing.B) {
			cost := fixture.Race(b, fixture.Runner{Workloads: []fixture.Workload{fixture.NewWorkload(b, run, nil)}, Consume: startBench(b, benchConfig)})[0]
			b.ReportMetric(cost.Nanoseconds, "ns/span")
			b.ReportMetric(cost.Allocations, "allocs/span")
		})
	}
}

func compare(b *testing.B, baseConfig, largeConfig string, base, large []fixture.Workload) {
	costs := fixture.Race(b,
		fixture.Runner{Workloads: base, Consume: startBench(b, baseConfig)},
		fixture.Runner{Workloads: large, Consume: startBench(b, largeConfig)})
	b.ReportMetric(costs[1].Nanoseconds, "ns/span")
	b.ReportMetric(costs[1].Nanoseconds/costs[0].Nanoseconds, "x-base")
}

func workloads(b *testing.B, count int, edit func(ptrace.Span)) (list []fixture.Workload) {
	for range count {
		list = append(list, fixture.NewWorkload(b, "steady", func(traces ptrace.Traces) { fixture.Edit(traces, edit) }))
	}
	return list
}

// The worst case: each span of a batch falls in another group.
func BenchmarkThousandGroups(b *testing.B) {
	order := rand.New(rand.NewPCG(1, 1)).Perm(1000)
	models := func(groups int) []fixture.Workload {
		next := 0
		return workloads(b, 2, func(span ptrace.Span) {
			span.Attributes().PutStr(fixture.Model, fmt.Sprintf("model-%03d", order[next%groups]))
			next++
		})
	}
	compare(b, benchConfig, benchConfig, models(1), models(1000))
}

func BenchmarkSixtyFourPolicies(b *testing.B) {
	policies := func(count int) string {
		list := make([]string, count)
		for i := range list {
			list[i] = strings.Replace(fixture.BenchPolicy, "name: interactive", fmt.Sprintf("name: p%d, match: {tier: t%d}", i, 64-count+i), 1)
		}
		return "policies: [" + strings.Join(list, ", ") + "]"
	}
	lastTier := workloads(b, 1, func(span ptrace.Span) { span.Attributes().PutStr("tier", "t63") })
	compare(b, policies(1), policies(64), lastTier, lastTier)
}

func BenchmarkTwoSenders(b *testing.B) {
	workload, consume := fixture.NewWorkload(b, "steady", nil), startBench(b, benchConfig)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var elapsed [3]time.Duration
	for b.Loop() {
		for _, senders := range []int{1, 2} {
			batches := make(chan ptrace.Traces, 64)
			for range cap(batches) {
				batches <- workload.Next()
			}
			close(batches)
			runtime.GC()
			var group sync.WaitGroup
			start := time.Now()
			for range senders {
				group.Go(func() {
					for traces := range batches {
						consume(traces)
					}
				})
			}
			group.Wait()
			elapsed[senders] += time.Since(start)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(elapsed[1])/float64(elapsed[2]), "x-throughput")
}
