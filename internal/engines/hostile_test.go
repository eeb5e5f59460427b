package engines

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/histogram"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// The fleet checks that all that is counted is a count, and that every state can be saved and read.
func TestNonsenseInScrapesGivesOnlyCounts(t *testing.T) {
	values := []float64{0, -1, 0.5, 1e15, 1e300, -1e300, math.NaN(), math.Inf(1)}
	stamps := []uint64{0, 1, 1e18, math.MaxInt64, math.MaxInt64 + 1, math.MaxUint64}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		spoil := func(p walk.Point) {
			if number, is := p.(pmetric.NumberDataPoint); is && random.IntN(15) == 0 {
				number.SetDoubleValue(values[random.IntN(len(values))])
			}
		}
		f := newFleet(t, "server.ttft: 1s, server.e2e: 5s")
		for _, page := range busy(30, 5, 10) {
			f.now = f.now.Add(f.interval)
			page = []string{page + created(1_700_000_000), page, page, failed, removed}[random.IntN(5)]
			batch := f.batch(random.IntN(2), page)
			walk.Points(batch, spoil)
			if random.IntN(6) == 0 {
				stamp := pcommon.Timestamp(stamps[random.IntN(len(stamps))])
				walk.Points(batch, func(p walk.Point) { p.SetTimestamp(stamp) })
			}
			f.Read(batch, f.now)
			f.Settle(f.now, 0)
			require.True(t, histogram.IsCount(f.condition().Overdue), seed)
		}
		f.restart().wait(time.Minute)
		require.LessOrEqual(t, f.sum.OutageSeconds(), f.now.Sub(began).Seconds(), seed)
	}
}
