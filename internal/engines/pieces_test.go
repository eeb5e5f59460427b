package engines

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

func TestHistogramsStampedAMomentApartAreOneScrape(t *testing.T) {
	for _, apart := range []time.Duration{time.Microsecond, 5 * time.Millisecond} {
		f := newFleet(t, "server.ttft: 1s")
		for i := range 50 {
			for j, piece := range fixture.Split(f.batch(0, vllm(10*i, 6*i, 0, 0))) {
				walk.Points(piece, func(p walk.Point) { p.SetTimestamp(p.Timestamp() + pcommon.Timestamp(j)*pcommon.Timestamp(apart)) })
				f.Read(piece, f.now)
			}
			f.scrape()
			assert.Equal(t, int64(4), f.TakePointCounts()[scrape.Used], "no point is left waiting")
		}
		assert.Equal(t, results{6 * 49, 0, 4 * 48}, f.results(), "the last leavers wait for a next scrape")
	}
}

func TestASeriesPastTheLimitIsADoubt(t *testing.T) {
	for count, doubts := range map[int][]tally.Doubt{1024: nil, 1025: {tally.TooManySeries}} {
		page := strings.Join(series(count, func(i int) string {
			return fmt.Sprintf("vllm:request_success_total{finished_reason=\"%d\"} 1\n", i)
		}), "")
		f := newFleet(t, "server.ttft: 1s").scrape(page)
		assert.Equal(t, doubts, f.sum.Doubts(), count)
		assert.Equal(t, int64(len(doubts)), f.TakePointCounts()[scrape.OverLimit], count)
	}
}

func TestAScrapeThatLacksAPieceWaitsHalfAMinute(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s").run([]string{idleAt(0), idleAt(10), buckets(ttftName, "1", 30, 30)})
	assert.Equal(t, observed{10}, f.wait(25*time.Second).observed(0))
	assert.Equal(t, observed{30}, f.wait(5*time.Second).observed(0))
	assert.Zero(t, f.sum.With(tally.Abandoned))
}

func TestAtMostEightScrapesOfAnEngineAreOpen(t *testing.T) {
	f := newFleet(t, "server.ttft: 1s")
	for i := range 20 {
		f.now = f.now.Add(f.interval)
		f.Read(f.batch(0, idleAt(i)), f.now)
	}
	assert.Equal(t, results{11}, f.results())
}

func TestOnlyANewbornEngineIsCountedFromZero(t *testing.T) {
	for age, finished := range map[int]float64{50: 9, 70: 0} {
		f := newFleet(t, "server.ttft: 1s").scrape(idleAt(0)).wait(2 * time.Minute)
		born := int(f.now.Add(f.interval).Unix()) - age
		f.scrape("", idleAt(9)+created(born)+fmt.Sprintf("%s_created %d\n", e2eName, born))
		assert.Equal(t, results{finished}, f.results(), age)
	}
}

func TestWhatAGapGainedIsSpreadOverIt(t *testing.T) {
	for gap, pieces := range map[time.Duration]int{5 * time.Second: 1, 45 * time.Second: 10, 10 * time.Minute: 64} {
		f := newFleet(t, "server.ttft: 1s").run(times(3, idleAt(0))).wait(gap)
		moments, sink := map[int64]bool{}, f.sink
		f.sink = func(id tally.GroupID, counts tally.Engines, at int64) {
			if sink(id, counts, at); counts.Ended() > 0 {
				moments[at] = true
			}
		}
		assert.Equal(t, results{1001}, f.scrape(idleAt(1001)).results(), gap)
		assert.Len(t, moments, pieces, gap)
	}
}
