package integration

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

const scrapeInterval = 5 * time.Second

// The pages that stand for a scrape that failed, and for a target that was removed.
const refused, removed = "refused", "removed"

// moment is a scrape of an engine, and the spans that ended since the one before.
type moment struct {
	page  string
	spans ptrace.Traces
}

// recording is an engine's moments, which are a scrape interval apart.
type recording struct {
	moments []moment
	// trouble is the time from the first moment to the run's second phase.
	trouble time.Duration
}

func unixTime(t *testing.T, text string) time.Time {
	seconds, err := strconv.ParseFloat(text, 64)
	require.NoError(t, err)
	return time.UnixMilli(int64(seconds * 1000))
}

// recorded reads a run in testdata/captures.
func recorded(t *testing.T, run string) (r recording) {
	entries, err := os.ReadDir(fixture.Path(t, "testdata/captures", run, "scrapes"))
	require.NoError(t, err)
	taken := func(entry os.DirEntry) time.Time { return unixTime(t, strings.TrimSuffix(entry.Name(), ".prom.gz")) }
	start := taken(entries[0])
	for _, entry := range entries {
		for len(r.moments) < int(taken(entry).Sub(start).Round(scrapeInterval)/scrapeInterval) {
			r.moments = append(r.moments, moment{refused, ptrace.NewTraces()})
		}
		r.moments = append(r.moments, moment{fixture.Read(t, "captures", run, "scrapes", entry.Name()), ptrace.NewTraces()})
	}
	for _, batch := range fixture.Batches(t, run) {
		for span := range walk.Spans(batch) {
			at := min(max(0, int(span.EndTimestamp().AsTime().Sub(start)/scrapeInterval)+1), len(r.moments)-1)
			resource := r.moments[at].spans.ResourceSpans().AppendEmpty()
			batch.ResourceSpans().At(0).Resource().CopyTo(resource.Resource())
			scope := resource.ScopeSpans().AppendEmpty()
			batch.ResourceSpans().At(0).ScopeSpans().At(0).Scope().CopyTo(scope.Scope())
			span.CopyTo(scope.Spans().AppendEmpty())
		}
	}
	if events, err := os.ReadFile(fixture.Path(t, "testdata/captures", run, "events.txt")); err == nil {
		if phases := regexp.MustCompile(`(?m)^(\S+) \S+ requests`).FindAllSubmatch(events, 2); len(phases) == 2 {
			r.trouble = unixTime(t, string(phases[1][1])).Sub(start)
		}
	}
	return r
}

// spansEnding returns new spans like the moment's, which end at the time.
func (m moment) spansEnding(at time.Time) ptrace.Traces {
	return fixture.Edit(fixture.Renew(fixture.Clone(m.spans)), func(span ptrace.Span) {
		span.SetStartTimestamp(pcommon.NewTimestampFromTime(at.Add(span.StartTimestamp().AsTime().Sub(span.EndTimestamp().AsTime()))))
		span.SetEndTimestamp(pcommon.NewTimestampFromTime(at))
	})
}

// calm makes up healthy traffic of any length, by scaling the counts of the stall run from before its trouble.
type calm struct {
	idle  string
	spans ptrace.Traces
	// perMoment is how far each counter rises between two scrapes.
	perMoment map[string]float64
}

const answered = `http_requests_total{handler="/v1/completions",method="POST",status="2xx"}`

var counterLine = regexp.MustCompile(`(?m)^((?:vllm:|http_)\w+_(?:total|bucket|count|sum)(?:\{.*\})?) (\S+)$`)

func counters(t *testing.T, page string) map[string]float64 {
	values := map[string]float64{}
	for _, line := range counterLine.FindAllStringSubmatch(page, -1) {
		value, err := strconv.ParseFloat(line[2], 64)
		require.NoError(t, err)
		values[line[1]] = value
	}
	return values
}

func newCalm(t *testing.T) calm {
	const firstTokens = "vllm:time_to_first_token_seconds"
	run := recorded(t, "stall").moments
	totals := counters(t, run[9].page)
	c := calm{idle: run[0].page, spans: run[9].spans, perMoment: map[string]float64{}}
	for series, total := range totals {
		requests := totals[answered]
		if strings.HasPrefix(series, firstTokens) { // It has the requests in flight too.
			requests = totals[firstTokens+`_count{engine="0",model_name="sim-model-a"}`]
		}
		c.perMoment[series] = total / requests * float64(c.spans.SpanCount())
	}
	return c
}

// after returns the page as it would be if so many calm moments had gone before.
func (c calm) after(moments int, page string) string {
	if strings.Contains(page, "# TYPE http_requests_total") && !strings.Contains(page, answered) {
		page += answered + " 0\n"
	}
	var text strings.Builder
	for line := range strings.Lines(page) {
		series, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(number, 64); err == nil && c.perMoment[series] > 0 {
			line = fmt.Sprintln(series, value+math.Round(c.perMoment[series]*float64(moments)))
		}
		text.WriteString(line)
	}
	return text.String()
}

// lasting starts from the page, or if that is empty from an engine that has just started.
func (c calm) lasting(length time.Duration, page string) (moments []moment) {
	for i := range int(length / scrapeInterval) {
		moments = append(moments, moment{c.after(i, cmp.Or(page, c.idle)), c.spans})
	}
	return moments
}

// before puts an hour of calm before a run.
func (c calm) before(run recording) recording {
	moments := c.lasting(time.Hour, run.moments[0].page)
	history := len(moments)
	for _, m := range run.moments {
		moments = append(moments, moment{c.after(history, m.page), m.spans})
	}
	return recording{moments, time.Hour + run.trouble}
}

// repeated is a page that does not change, and no spans.
func repeated(page string, length time.Duration) []moment {
	return slices.Repeat([]moment{{page, ptrace.NewTraces()}}, int(length/scrapeInterval))
}
