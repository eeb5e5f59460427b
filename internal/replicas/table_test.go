package replicas

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/engines"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func addSpan(table *Table, pod string, request source.Request) {
	resource := pcommon.NewMap()
	resource.PutStr("k8s.pod.name", pod)
	request.Weight = 1
	table.AddSpans(resource, []tally.Judged{{Group: []byte("traced"), Request: &request}}, noon)
}

func TestOnlySpansThatAreCountedNameAReplica(t *testing.T) {
	table := NewTable([]time.Duration{0})
	table.Keeps = func(at int64) bool { return at >= noon.UnixNano() }
	addSpan(table, "engine", source.Request{End: noon.UnixNano()})
	addSpan(table, "client", source.Request{End: noon.UnixNano(), Client: true})
	addSpan(table, "gone before the time asked for", source.Request{End: noon.Add(-time.Hour).UnixNano()})

	replicas := table.Describe(0, nil, false)["traced"]
	require.Len(t, replicas, 1)
	assert.Equal(t, "engine", replicas[0].Name)
}

func TestNamesInSpansLeaveRoomForScrapedEngines(t *testing.T) {
	table := NewTable([]time.Duration{time.Minute})
	for i := range maxRows + 1 {
		addSpan(table, strconv.Itoa(i), source.Request{End: noon.UnixNano()})
	}
	table.AddScrape(tally.GroupID{Group: "scraped"}, engines.Step{Name: "engine", At: noon.UnixNano(), Counts: tally.NewEngines(&policy.Policy{})})
	conditions := map[selector.Group]tally.Condition{"scraped": {Replicas: []tally.Replica{{Name: "engine", Trouble: tally.Slow}}}}

	described := table.Describe(0, conditions, false)
	assert.Equal(t, maxRows, len(described["traced"]))
	require.Len(t, described["scraped"], 1)
	assert.Equal(t, tally.Slow, described["scraped"][0].Trouble)

	table.Sweep(noon.Add(time.Hour))
	addSpan(table, "successor", source.Request{End: noon.UnixNano()})
	assert.Len(t, table.Describe(0, nil, false)["traced"], 1, "a sweep makes room")
}
