package sloprocessor

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// smallDisk refuses a value that is larger than its room.
type smallDisk struct {
	*disk
	room atomic.Int64
}

func (d *smallDisk) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("disk"): d}
}

func (d *smallDisk) GetClient(context.Context, component.Kind, component.ID, string) (storage.Client, error) {
	return d, nil
}

func (d *smallDisk) Set(ctx context.Context, key string, value []byte) error {
	if int64(len(value)) > d.room.Load() {
		return errors.New("no room")
	}
	return d.disk.Set(ctx, key, value)
}

func TestNoCounterFallsUnannouncedAfterFailedSaves(t *testing.T) {
	const ample = 1 << 20
	for name, c := range map[string]struct {
		temporality string
		room        [2]int64
		want        []float64
	}{
		"the state is marked":    {"cumulative", [2]int64{1, 1}, []float64{0, 3, 103, 103, 103, 0, 1}},
		"saves succeed again":    {"cumulative", [2]int64{1, ample}, []float64{0, 3, 103, 103, 103, 104}},
		"nothing can be written": {"cumulative", [2]int64{0, 0}, []float64{0, 3, 0, 100, 100, 4}},
		"deltas":                 {"delta", [2]int64{1, 1}, []float64{3, 0, 100, 0, 0, 1}},
	} {
		synctest.Test(t, func(t *testing.T) {
			d, out := &smallDisk{disk: diskWith(nil)}, &backend{}
			start := func() *rig {
				d.room.Store(ample)
				r := newRig(t, stored+"temporality: "+c.temporality)
				r.host, r.backend = d, out
				require.NoError(t, r.start())
				return r
			}
			r := start()
			r.send(fixture.Spans(3, slow))
			r.wait(2 * flush)
			r.send(fixture.Spans(100, slow))
			for _, room := range c.room {
				d.room.Store(room)
				r.wait(flush)
			}
			r.stop()
			r.wait(flush)
			r = start()
			r.send(fixture.Spans(1, slow))
			r.wait(flush / 2)
			r.stop()
			assert.Equal(t, c.want, r.history(misses), name)
			points := r.Find(misses)[0].Points
			for i, point := range points[1:] {
				if point.DoubleValue() < points[i].DoubleValue() {
					assert.NotEqual(t, points[i].StartTimestamp(), point.StartTimestamp(), name)
				}
			}
		})
	}
}
