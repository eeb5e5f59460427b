package incidents

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestTheCauseAndItsEvidence(t *testing.T) {
	const second, minute = time.Second, time.Minute
	after := func(p phase) []phase { return []phase{calmPhase, bad(p)} }
	morning := func(last phase) []phase {
		return []phase{{length: 5 * time.Hour, traffic: 0.5}, {length: time.Hour, traffic: 0.95}, bad(last)}
	}
	for name, c := range map[string]struct {
		replicas int
		phases   []phase
		cause    Cause
		text     string
		names    string
	}{
		"a surge":       {1, after(phase{traffic: 4, served: 0.5, pace: 3, waiting: 70}), MoreTraffic, "Traffic rose from 10 to 40 requests a second; the queue reached 70", "pod-0"},
		"a small rise":  {1, after(phase{traffic: 1.15}), Unknown, "Traffic did not change", "pod-0"},
		"a modest rise": {1, after(phase{traffic: 1.3}), MoreTraffic, "Traffic rose from 10 to 13 requests a second", "pod-0"},
		"a rise by chance": {
			1,
			[]phase{{length: minute, traffic: 0.1}, bad(phase{length: minute, traffic: 0.14})},
			Unknown,
			"Traffic went from 1 to 1.4 requests a second, which may be chance", "pod-0",
		},
		"a surge that drains slowly": {
			1,
			[]phase{calmPhase, bad(phase{length: minute, traffic: 4, waiting: 900}), bad(phase{waiting: 400})},
			MoreTraffic,
			"Traffic rose from 10 to 40 requests a second; the queue reached 900", "pod-0",
		},
		"a surge after a busier hour": {
			1,
			[]phase{{length: time.Hour, traffic: 3}, calmPhase, bad(phase{traffic: 2})},
			MoreTraffic,
			"Traffic rose from 10 to 20 requests a second", "pod-0",
		},
		"a second surge": {
			1,
			[]phase{calmPhase, bad(phase{traffic: 2}), {length: 3 * minute}, bad(phase{traffic: 3})},
			MoreTraffic,
			"Traffic rose from 10 to 30 requests a second", "pod-0",
		},
		"a rise over hours":    {1, morning(phase{}), MoreTraffic, "Traffic rose from 5.8 to 10 requests a second", "pod-0"},
		"errors by day":        {1, morning(phase{errors: true}), Unknown, "Most of the misses were errors or refusals; traffic did not change", "pod-0"},
		"less work by day":     {1, morning(phase{served: 0.8}), Unknown, "Traffic did not change", "pod-0"},
		"an idle time before":  {1, []phase{{length: 5 * minute}, {length: 5 * minute, idle: true}, bad(phase{pace: 5})}, SlowerEngine, "The same work took 5 times as long; traffic did not change", "pod-0"},
		"only idleness before": {1, []phase{{length: time.Hour, idle: true}, bad(phase{})}, Unknown, "No calm traffic was seen before it to compare with", "pod-0"},
		"a moment of calm":     {1, []phase{{length: 15 * second, traffic: 0.5}, bad(phase{})}, Unknown, "No calm traffic was seen before it to compare with", "pod-0"},

		"longer prompts": {1, after(phase{prompts: 5, pace: 4}), LongerRequests, "The mean prompt grew from 400 to 2000 tokens; traffic did not change", "pod-0"},
		"longer answers": {1, after(phase{answers: 3, pace: 2}), LongerRequests, "The mean answer grew from 100 to 300 tokens; traffic did not change", "pod-0"},
		"more and longer": {
			1, after(phase{traffic: 3, prompts: 2}), Unknown,
			"Traffic rose from 10 to 30 requests a second; the mean prompt grew from 400 to 800 tokens", "pod-0",
		},
		"many more, a little longer": {1, after(phase{traffic: 4, prompts: 1.5}), MoreTraffic, "Traffic rose from 10 to 40 requests a second", "pod-0"},

		"slower":                   {2, after(phase{pace: 2}), SlowerEngine, "The same work took 2 times as long; traffic did not change", "pod-0 pod-1"},
		"slower, and fewer call":   {1, after(phase{pace: 5, traffic: 0.5}), SlowerEngine, "The same work took 5 times as long; traffic fell from 10 to 5 requests a second", "pod-0"},
		"hardly slower":            {1, after(phase{pace: 1.4}), Unknown, "Traffic did not change", "pod-0"},
		"slower near capacity":     {1, after(phase{pace: 2, traffic: 1.15}), Unknown, "Traffic did not change; a token took 2 times as long", "pod-0"},
		"far slower, a bit busier": {1, after(phase{pace: 5, traffic: 1.15}), SlowerEngine, "The same work took 5 times as long; traffic did not change", "pod-0"},
		"a full cache":             {1, after(phase{cache: 0.97}), Unknown, "Traffic did not change; the KV cache was full", "pod-0"},
		"a busy cache":             {1, after(phase{cache: 0.9}), Unknown, "Traffic did not change", "pod-0"},

		"one slow replica": {4, after(phase{missedByFirst: 0.8, missed: 0.02}), OneReplica, "On pod-0, 80% of requests missed, against 2% on the other replicas", "pod-0"},
		"all slow, one more so": {
			4, after(phase{missedByFirst: 0.8, missed: 0.3, pace: 3}), SlowerEngine,
			"The same work took 3 times as long; traffic did not change", "pod-0 pod-1 pod-2 pod-3",
		},
		"one replica goes": {3, after(phase{absent: 1, pace: 3}), OneReplica, "Replica pod-0 stopped taking requests, and the rest did not keep up", "pod-0"},
		"four replicas go": {
			8, after(phase{absent: 4}), OneReplica,
			"Replicas pod-0, pod-1, pod-2, pod-3 stopped taking requests, and the rest did not keep up", "pod-0 pod-1 pod-2 pod-3",
		},
		"most replicas go": {3, after(phase{absent: 2, pace: 3}), Unknown, "The replicas fell from 3 to 1; traffic did not change; a token took 3 times as long", "pod-2"},

		"an outage": {2, after(phase{outage: true}), Outage, "No replica served for 5 min; going by the traffic before, about 3,000 requests were lost or turned away", "pod-0 pod-1"},
		"a stall": {
			2, after(phase{length: minute, stalled: true}), Stall,
			"Replica pod-0 held requests and made no token for 60 s; going by the traffic before, about 600 requests were lost or turned away", "pod-0",
		},
		"a backlog after frozen gauges": {
			1,
			[]phase{calmPhase, {length: minute, frozen: true, waiting: 2}, bad(phase{traffic: 3})},
			Unknown,
			"Replica pod-0 showed requests and made no token for 60 s, which is a hang or a stale gauge", "pod-0",
		},
		"a surge long after frozen gauges": {
			1,
			[]phase{calmPhase, {length: minute, frozen: true, waiting: 2}, {length: minute}, bad(phase{traffic: 3})},
			MoreTraffic,
			"Traffic rose from 10 to 30 requests a second", "pod-0",
		},
		"a surge after a pause by chance": {
			1,
			[]phase{{length: time.Hour, traffic: 0.1}, {length: 5 * second, frozen: true, waiting: 1}, bad(phase{})},
			MoreTraffic,
			"Traffic rose from 0.99 to 10 requests a second", "pod-0",
		},
		"a crash that ends a surge": {
			1,
			[]phase{calmPhase, bad(phase{traffic: 4}), {length: minute, outage: true}},
			MoreTraffic,
			"Traffic rose from 10 to 40 requests a second", "pod-0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := story{replicas: c.replicas, phases: c.phases}.incidents()
			require.NotEmpty(t, found)
			assert.Equal(t, c.cause, found[0].Cause)
			assert.Equal(t, c.text, found[0].Text())
			assert.Equal(t, strings.Fields(c.names), found[0].Replicas)
		})
	}
}

func TestTheAdviceFollowsTheEvidence(t *testing.T) {
	for want, p := range map[string]phase{
		"Add replicas":        {traffic: 3},
		"KV cache":            {traffic: 3, cache: 1},
		"cap their tokens":    {prompts: 3},
		"process on the GPU":  {pace: 3},
		"out of service":      {missedByFirst: 1},
		"enough replicas":     {absent: 1},
		"fewer replicas":      {absent: 2},
		"all at once":         {outage: true},
		"liveness probe":      {stalled: true},
		"logs for the errors": {errors: true},
		"deployed or changed": {},
	} {
		found := story{replicas: 3, phases: []phase{calmPhase, bad(p)}}.incidents()
		require.Len(t, found, 1, want)
		assert.Contains(t, found[0].Advice(), want)
	}
	alone := story{phases: []phase{calmPhase, bad(phase{outage: true})}}.incidents()
	assert.Contains(t, alone[0].Advice(), "run a second replica")
}

func TestAGatewayShowsASurge(t *testing.T) {
	record := new(Store).NewRecord(0.99)
	for minute := range 30 {
		counts, passed, failed := tally.NewEngines(endToEnd), 600.0, 0.0
		if minute >= 20 {
			failed = 1200
		}
		counts.AddResults([tally.NumResults]float64{tally.Finished: passed + failed}, false)
		counts.AddObservations(0, passed, failed, 0)
		record.AddGateway(counts, epoch.Add(time.Duration(minute+1)*time.Minute).UnixNano())
	}
	found := Find(Sources{Spans: new(Store).NewRecord(0.99), Scrapes: []*Record{record}}).Incidents
	require.Equal(t, []string{"20m0s to 30m0s"}, times(found))
	assert.Equal(t, "Traffic rose from 10 to 30 requests a second", found[0].Text())
}

func TestWhenAQueueThatStandsStillIsAStall(t *testing.T) {
	starved := func(length time.Duration, served float64) phase {
		return bad(phase{length: length, served: served, waiting: 50, blocked: true})
	}
	for name, c := range map[string]struct {
		phases  []phase
		isStall bool
	}{
		"with few tokens":        {[]phase{starved(time.Minute, 0.1), bad(phase{waiting: 50})}, true},
		"for a moment":           {[]phase{starved(50*time.Second, 0.1)}, false},
		"behind a full batch":    {[]phase{starved(time.Minute, 0.8)}, false},
		"behind long prompts":    {[]phase{starved(time.Minute, 0.1), bad(phase{prompts: 9})}, false},
		"late in a longer surge": {[]phase{bad(phase{traffic: 3}), starved(time.Minute, 0.1)}, false},
	} {
		found := story{phases: append([]phase{calmPhase}, c.phases...)}.incidents()
		require.Len(t, found, 1, name)
		assert.Equal(t, c.isStall, found[0].Cause == Stall, name)
	}
}
