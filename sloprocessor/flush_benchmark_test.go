package sloprocessor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// largestConfig has as many policies, dimensions and windows as are allowed, and every server criterion.
func largestConfig() string {
	var criteria, policies, dimensions []string
	for key := range policy.NumKeys {
		if policy.ServerKeys.Has(key) {
			criteria = append(criteria, fmt.Sprint(key, ": 1s"))
		}
	}
	for i := range 64 {
		policies = append(policies, fmt.Sprintf("{name: p%d, attainment_target: 0.9, match: {d0: '%[1]d'}, criteria: {%s}}", i, strings.Join(criteria, ", ")))
	}
	for i := range 16 {
		dimensions = append(dimensions, fmt.Sprint("d", i))
	}
	return fmt.Sprintf("storage: disk\nflush_interval: 5s\nwindows: [10m, 30m, 1h, 3h, 6h, 1d, 3d, 7d]\npolicies: [%s]\ndimensions: [%s]",
		strings.Join(policies, ", "), strings.Join(dimensions, ", "))
}

func inGroup(group int, traces ptrace.Traces) ptrace.Traces {
	resource := attrs{"d0": fmt.Sprint(group % 64)}
	for i := 1; i < 16; i++ {
		resource[fmt.Sprint("d", i)] = fmt.Sprint("value-", group)
	}
	return fixture.From(resource, traces)
}

// The wait includes the batch's own work, and whatever garbage collection and the system's scheduler add.
func BenchmarkWaitDuringTheLargestFlush(b *testing.B) {
	r := newRig(b, largestConfig())
	r.host = diskWith(nil)
	require.NoError(b, r.start())
	defer r.stop()
	var exports atomic.Int64
	_, stop := r.gated(func(context.Context) error {
		exports.Add(1)
		return context.Canceled // A backend's work is not the processor's.
	})
	defer stop()
	step := 0
	everyBucket := fixture.Edit(fixture.Spans(60*len(r.cfg.Windows), slow), func(span ptrace.Span) {
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(time.Now().Add(-r.cfg.Windows[step/60] / 60 * time.Duration(step%60))))
		step++
	})
	for group := range r.cfg.CardinalityLimit {
		r.send(inGroup(group, fixture.Renew(everyBucket)))
	}
	batch := inGroup(0, fixture.Spans(512, fast))
	var waits []time.Duration
	for b.Loop() {
		for end := time.Now().Add(3 * r.cfg.FlushInterval); time.Now().Before(end); time.Sleep(time.Millisecond) {
			fixture.Renew(batch)
			began := time.Now()
			r.send(batch)
			waits = append(waits, time.Since(began))
		}
	}
	require.Positive(b, exports.Load())
	slices.Sort(waits)
	b.ReportMetric(0, "ns/op")
	for unit, rank := range map[string]int{"ms-median": len(waits) / 2, "ms-p99": len(waits) * 99 / 100, "ms-longest": len(waits) - 1} {
		b.ReportMetric(waits[rank].Seconds()*1000, unit)
	}
}
