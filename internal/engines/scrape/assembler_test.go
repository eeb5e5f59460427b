package scrape_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// recorder keeps what an assembler tells.
type recorder struct {
	ids     []scrape.ID
	scrapes []*scrape.Scrape
}

func (r *recorder) Describe(id scrape.ID, _, _ pcommon.Map) { r.ids = append(r.ids, id) }

func (r *recorder) Count(s *scrape.Scrape) int64 {
	r.scrapes = append(r.scrapes, s)
	return 0
}

var noon = time.Unix(1_800_000_000, 0)

func newRecorded() (*scrape.Assembler, *recorder) {
	r := &recorder{}
	return scrape.NewAssembler(config.Catalog(config.Default()), &sync.Mutex{}, r, noon), r
}

const counter = "vllm:generation_tokens_total 5\n"

func TestPointsPastTheLimitOnBucketsAreLeftOut(t *testing.T) {
	for held, want := range map[int]scrape.PointCounts{7_999_999: {scrape.Used: 1}, 8_000_000: {scrape.OverLimit: 1}} {
		a, _ := newRecorded()
		a.SetHeldBuckets(held)
		a.Read(fixture.Scrape(t, counter, noon), noon)
		a.SettleAll()
		assert.Equal(t, want, a.TakePointCounts(), held)
	}
}

func TestPointsAreOfOneScrapeWithinTwentyMilliseconds(t *testing.T) {
	for apart, scrapes := range map[time.Duration]int{20 * time.Millisecond: 1, 21 * time.Millisecond: 2} {
		a, told := newRecorded()
		a.Read(fixture.Scrape(t, counter, noon), noon)
		a.Read(fixture.Scrape(t, "vllm:num_requests_running 1\n", noon.Add(apart)), noon)
		a.SettleAll()
		assert.Len(t, told.scrapes, scrapes, apart)
	}
}

func TestAForgottenEngineLeavesNothingBehind(t *testing.T) {
	const page = "vllm:time_to_first_token_seconds_bucket{le=\"1\"} 500\nvllm:time_to_first_token_seconds_count 500\n" +
		"http_requests_total{handler=\"/v1/completions\",method=\"POST\",status=\"2xx\"} 4\n"
	a, told := newRecorded()
	a.Read(fixture.Scrape(t, page, noon), noon)
	assert.False(t, a.Forget(told.ids[0]), "not while it has a scrape to count")
	a.SettleAll()
	a.Read(fixture.Scrape(t, "# TYPE up gauge\nup 0\n", noon.Add(time.Second)), noon)
	assert.Positive(t, a.HeldBuckets())

	assert.True(t, a.Forget(told.ids[0]))
	assert.Zero(t, a.HeldBuckets()+a.Remembered())
}

func TestAnEngineIsAsOldAsItsRequestHistograms(t *testing.T) {
	const page = "# TYPE vllm:time_to_first_token_seconds histogram\nvllm:time_to_first_token_seconds_bucket{le=\"+Inf\"} 5\nvllm:time_to_first_token_seconds_count 5\nvllm:time_to_first_token_seconds_created 1700000007\n" +
		counter + "vllm:generation_tokens_created 1700000009\n"
	a, told := newRecorded()
	a.Read(fixture.Scrape(t, page, noon), noon)
	a.SettleAll()
	assert.Equal(t, int64(1_700_000_007*time.Second), told.scrapes[0].Deltas[0].Born)
}
