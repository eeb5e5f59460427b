package engines

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/stored"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

var began = time.Unix(1_800_000_000, 0)

// fleet scrapes made-up pods, named pod-0 and so on, under a clock of its own.
type fleet struct {
	*counter
	t        *testing.T
	now      time.Time
	interval time.Duration
	criteria string
	settings []string
}

func newFleet(t *testing.T, criteria string, settings ...string) *fleet {
	return &fleet{newCounter(t, criteria, settings...), t, began, 5 * time.Second, criteria, settings}
}

// batch is a pod's page as of now.
func (f *fleet) batch(pod int, page string) pmetric.Metrics {
	batch := fixture.Scrape(f.t, page, f.now)
	batch.ResourceMetrics().At(0).Resource().Attributes().PutStr("k8s.pod.name", fmt.Sprint("pod-", pod))
	return batch
}

// scrape takes one page from each pod, an interval later. An empty page is no scrape.
func (f *fleet) scrape(pages ...string) *fleet {
	f.now = f.now.Add(f.interval)
	for pod, page := range pages {
		if page != "" {
			f.Read(f.batch(pod, page), f.now)
		}
	}
	f.Settle(f.now, 0)
	return f
}

// run takes each pod's pages in turn.
func (f *fleet) run(pods ...[]string) *fleet {
	for round := range pods[0] {
		f.scrape(column(pods, round)...)
	}
	return f
}

func column(pods [][]string, round int) (pages []string) {
	for _, pod := range pods {
		pages = append(pages, pod[round])
	}
	return pages
}

// wait lets time pass with no scrape.
func (f *fleet) wait(length time.Duration) *fleet {
	return f.run(times(int(length/f.interval), ""))
}

// spans takes some that end a second from now. The pod's name may be empty.
func (f *fleet) spans(pod string, count int) *fleet {
	resource := pcommon.NewMap()
	resource.PutStr("k8s.pod.name", pod)
	f.Spans.Add(resource, nil, slices.Repeat([]int64{f.now.Add(time.Second).UnixNano()}, count))
	return f
}

// restart stops the Collector, and starts another on its storage.
func (f *fleet) restart() *fleet {
	f.Pause(f.now)
	saved, next := &stored.State{}, newCounter(f.t, f.criteria, f.settings...)
	f.Save(saved, func() {})
	var disk bytes.Buffer
	require.NoError(f.t, gob.NewEncoder(&disk).Encode(saved))
	saved = &stored.State{}
	require.NoError(f.t, gob.NewDecoder(&disk).Decode(saved))
	require.NoError(f.t, saved.Check())
	require.Zero(f.t, next.Restore(saved, f.now))
	next.sum.Merge(f.sum.Counts)
	next.outage = f.outage
	f.counter = next
	return f
}

// condition is that of all groups.
func (f *fleet) condition() (all tally.Condition) {
	for _, c := range f.Conditions(f.now, 100) {
		all.Merge(c)
	}
	return all
}

func series(count int, page func(i int) string) (pages []string) {
	for i := range count {
		pages = append(pages, page(i))
	}
	return pages
}

// busy is the pages of an engine that holds some requests and finishes so many for each.
func busy(count, held, each int) []string {
	return series(count, func(i int) string {
		finished := 1000 + i*each
		return served(finished, 0, load{firstTokens: finished + held, finished: finished, tokens: 10 * finished, running: held})
	})
}
