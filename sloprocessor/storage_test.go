package sloprocessor

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/state"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var writeState = flag.Bool("write-state", false, "write the fixture of the current state format, if there is none")

const stored = chat + "storage: disk\n"

// disk is a host, its storage extension and that extension's client, in memory.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	data map[string][]byte
}

func (d *disk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("disk"): d}
}

func (d *disk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}
func (d *disk) Get(_ context.Context, key string) ([]byte, error) { return d.data[key], nil }
func (d *disk) Set(ctx context.Context, key string, value []byte) error {
	return d.Batch(ctx, storage.SetOperation(key, value))
}
func (d *disk) Delete(ctx context.Context, key string) error { return d.Set(ctx, key, nil) }
func (*disk) Close(context.Context) error                    { return nil }
func (d *disk) Batch(_ context.Context, operations ...*storage.Operation) error {
	for _, operation := range operations {
		d.data[operation.Key] = operation.Value
	}
	return nil
}

func diskWith(content []byte) *disk { return &disk{data: map[string][]byte{state.Key: content}} }

func startOn(t *testing.T, d *disk, yaml string, out *backend) *rig {
	r := newRig(t, yaml)
	r.host, r.backend = d, out
	require.NoError(t, r.start())
	return r
}

func TestCountsWindowsAndSeenSpansSurviveARestart(t *testing.T) {
	for _, temporality := range []string{"cumulative", "delta"} {
		synctest.Test(t, func(t *testing.T) {
			d, out, yaml := diskWith(nil), &backend{}, stored+"temporality: "+temporality
			r, batch := startOn(t, d, yaml, out), fixture.Spans(3, fast, slow)
			r.send(batch)
			r.wait(time.Minute)
			out.down.Store(true)
			r.send(fixture.Spans(1, slow))
			r.stop()

			out.down.Store(false)
			r = startOn(t, d, yaml+"\nwindows: [1h, 2m]\nlateness: 0s", out)
			defer r.stop()
			r.send(batch, fixture.Spans(1, slow))
			r.wait(time.Minute)
			r.expect(figures{
				misses: 5, "slo.attainment slo.window=1h slo.bound=lower": 3.0 / 8, "slo.throughput.requests slo.window=1h": 8.0 / 120,
				"slo.throughput.requests slo.window=2m": 2.0 / 60, // A new window has only the time since the restart.
			})
			points := r.Find(misses)[0].Points
			for i, point := range points[1:] {
				if temporality == "delta" {
					assert.Equal(t, points[i].Timestamp(), point.StartTimestamp())
				} else {
					assert.Equal(t, points[i].StartTimestamp(), point.StartTimestamp())
					assert.LessOrEqual(t, points[i].DoubleValue(), point.DoubleValue())
				}
			}
		})
	}
}

func TestALongStopDoesNotDiluteTheRates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := diskWith(nil)
		r := startOn(t, d, stored+"lateness: 0s", &backend{})
		r.send(fixture.Spans(1, fast))
		r.stop()
		time.Sleep(2 * time.Hour)
		r = startOn(t, d, stored+"lateness: 0s", &backend{})
		defer r.stop()
		r.send(fixture.Spans(120, fast))
		r.wait(time.Minute)
		r.expect(figures{"slo.goodput.requests slo.window=1h slo.bound=lower": 2})
	})
}

func TestACrashLosesOnlyWhatWasNeverSent(t *testing.T) {
	for _, temporality := range []string{"cumulative", "delta"} {
		synctest.Test(t, func(t *testing.T) {
			d, out, yaml := diskWith(nil), &backend{}, stored+"temporality: "+temporality
			r := startOn(t, d, yaml, out)
			r.send(fixture.Spans(3, slow))
			r.wait(2 * flush)
			r.send(fixture.Spans(100, slow))
			atCrash := &disk{data: maps.Clone(d.data)}
			out.down.Store(true)
			r.stop()

			out.down.Store(false)
			r = startOn(t, atCrash, yaml, out)
			r.send(fixture.Spans(1, slow))
			r.stop()
			assert.Equal(t, map[string][]float64{"cumulative": {0, 3, 4}, "delta": {3, 0, 1}}[temporality], r.history(misses))
		})
	}
}

func TestOnlyUnchangedPoliciesAreRestored(t *testing.T) {
	const before = "storage: disk\npolicies: [{name: a, criteria: {server.ttft: 1s}}, {name: b, criteria: {server.ttft: 1s}}]\n"
	for yaml, want := range map[string]float64{
		before: 2,
		"storage: disk\npolicies: [{name: b, criteria: {server.ttft: 1s}}, {name: a, criteria: {server.ttft: 2s}}]": 1,
		before + "dimensions: [tenant]": 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			d := diskWith(nil)
			r := startOn(t, d, before, &backend{})
			r.send(fixture.Spans(1, fast))
			r.stop()
			r = startOn(t, d, yaml, &backend{})
			r.stop()
			assert.Equal(t, want, r.Sum("slo.requests"), yaml)
			assert.Equal(t, min(want, 1), r.Sum("slo.requests slo.policy.name=b"), yaml)
		})
	}
}

func stateFixture(version int) string { return fmt.Sprintf("testdata/state-v%d.bin", version) }

func knownSpans() ptrace.Traces {
	id := byte(0)
	return fixture.Edit(fixture.Spans(1, ofModel("a", fast), ofModel("a", fast), ofModel("a", slow), ofModel("b", partial)), func(span ptrace.Span) {
		id++
		span.SetTraceID(pcommon.TraceID{id})
		span.SetSpanID(pcommon.SpanID{id})
	})
}

func TestStateOfEveryVersionOpensWhole(t *testing.T) {
	if _, err := os.Stat(stateFixture(state.Version)); err != nil && *writeState {
		synctest.Test(t, func(t *testing.T) {
			d := diskWith(nil)
			r := startOn(t, d, stored, &backend{})
			r.send(knownSpans())
			r.scrape(fixture.Scrapes(t, page(0, 0, 0), page(5, 4, 0))...)
			r.wait(time.Minute)
			r.stop()
			require.NoError(t, os.WriteFile(stateFixture(state.Version), d.data[state.Key], 0o600))
		})
	}
	for version := 1; version <= state.Version; version++ {
		content, err := os.ReadFile(stateFixture(version))
		require.NoError(t, err)
		synctest.Test(t, func(t *testing.T) {
			started := time.Now() // The fake clock always starts at the same time.
			time.Sleep(70 * time.Second)
			r := startOn(t, diskWith(content), stored, &backend{})
			defer r.stop()
			r.send(knownSpans())
			r.wait(2 * flush)
			r.expect(figures{
				"slo.engine.requests slo.engine.result=abandoned": 1, "slo.engine.completion slo.window=5m": 0.8,
				"slo.requests gen_ai.request.model=a": 3, misses: 1, "slo.misses slo.cause=unattributed": 1, "slo.tokens": 68,
				"slo.unknowns gen_ai.request.model=b slo.reason=span_attribute_missing:gen_ai.latency.e2e": 1,
				"slo.attainment gen_ai.request.model=a slo.window=5m slo.bound=lower":                      2.0 / 3,
				"slo.throughput.requests slo.window=1h":                                                    4.0 / 90,
			})
			assert.Equal(t, started.UnixNano(), r.Find(misses)[0].Points[0].StartTimestamp().AsTime().UnixNano())

			// Version 1 has no baselines, so there the next scrape is one.
			r.scrape(fixture.Scrape(t, page(15, 14, 0), time.Now()))
			r.settle()
			r.expect(figures{"slo.engine.requests slo.engine.result=finished": map[bool]float64{true: 4, false: 14}[version == 1]})
		})
	}
}

func sealed(content []byte) []byte {
	return binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
}

func TestDamagedStateIsSetAside(t *testing.T) {
	whole, err := os.ReadFile(stateFixture(1))
	require.NoError(t, err)
	flipped := append([]byte(nil), whole...)
	flipped[len("otelcol-slo state\n")] ^= 1 // The version: damage, not a newer release.
	for _, content := range [][]byte{whole[:len(whole)/2], flipped, []byte("x")} {
		synctest.Test(t, func(t *testing.T) {
			d := diskWith(content)
			r := startOn(t, d, stored, &backend{})
			r.send(fixture.Spans(1, slow))
			r.stop()
			r.saidOnce("damaged")
			assert.Equal(t, 1.0, r.Sum("slo.requests"))
			assert.Equal(t, content, d.data[state.DamagedKey])
		})
	}
}

func TestNewerStateIsRefusedAndLeftIntact(t *testing.T) {
	content := sealed(binary.BigEndian.AppendUint32([]byte("otelcol-slo state\n"), state.Version+1))
	d, r := diskWith(content), newRig(t, stored)
	r.host = d
	require.ErrorIs(t, r.start(), state.ErrNewer)
	r.stop()
	assert.Equal(t, map[string][]byte{state.Key: content}, d.data)
}

func TestAMissingStorageExtensionStopsTheStart(t *testing.T) {
	r := newRig(t, stored)
	require.ErrorContains(t, r.start(), `storage: "disk" is not a storage extension`)
	r.stop()
}

// The fuzzer's bytes get a true checksum, so that they reach the decoder and the stores.
func FuzzState(f *testing.F) {
	whole, err := os.ReadFile(stateFixture(state.Version))
	require.NoError(f, err)
	f.Add(whole[:len(whole)-4])
	f.Add(whole[:len(whole)/2])
	f.Fuzz(func(t *testing.T, content []byte) {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, stored+"dedupe: {max_spans: 2}")
			r.host = diskWith(sealed(slices.Clip(content)))
			defer r.stop()
			if err := r.start(); err != nil {
				require.ErrorIs(t, err, state.ErrNewer)
				return
			}
			r.send(fixture.Spans(1, ofModel("a", slow)))
			r.settle()
			require.GreaterOrEqual(t, r.Sum(misses), 1.0)
		})
	})
}

func TestAnotherPopulationsCountsAreNotRestored(t *testing.T) {
	const base = "storage: disk\npolicies: [{name: a, criteria: {server.tpot: 1s}, match: {tier: [%s]}, conditions: [%s]}]\n"
	before := fmt.Sprintf(base, "x, y", `'true'`)
	for yaml, want := range map[string]float64{
		fmt.Sprintf(base, "y, x", `'true'`):   1,
		fmt.Sprintf(base, "x", `'true'`):      0,
		fmt.Sprintf(base, "x, y", `'1 == 1'`): 0,
		before + "derive_tpot: false":         0,
	} {
		synctest.Test(t, func(t *testing.T) {
			d := diskWith(nil)
			r := startOn(t, d, before, &backend{})
			r.send(fixture.Spans(1, fast.With(attrs{"tier": "x"})))
			r.stop()
			r = startOn(t, d, yaml, &backend{})
			r.stop()
			assert.Equal(t, want, r.Sum("slo.requests"), yaml)
		})
	}
}
