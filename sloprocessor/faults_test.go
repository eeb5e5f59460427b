package sloprocessor

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/collector/status"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

const (
	chatLimits  = "server.ttft: 1s, server.e2e: 30s"
	quickLimits = "server.ttft: 500ms"
	batchLimits = "server.e2e: 120s"
)

// faultsStart is when every run under testdata/faults begins.
var faultsStart = time.Unix(1_790_000_000, 0)

// statusHost is a host that takes the status page.
type statusHost struct {
	component.Host
	page http.Handler
}

func (h *statusHost) MountStatus(page http.Handler) { h.page = page }

// arrival is a batch of spans or a scrape.
type arrival struct {
	at      time.Time
	isSpans bool
	deliver func(*rig)
}

// arrivalsOf reads a folder as a Collector would get it. A target whose scrapes end early has left service discovery.
func arrivalsOf(t *testing.T, folder string) (arrivals []arrival) {
	var scrapes []*capture.Scrape
	reader := capture.Reader{
		Scrape: func(s *capture.Scrape) { scrapes = append(scrapes, s) },
		Traces: func(batch ptrace.Traces) {
			var end time.Time
			for span := range walk.Spans(batch) {
				end = slices.MaxFunc([]time.Time{end, span.EndTimestamp().AsTime()}, time.Time.Compare)
			}
			arrivals = append(arrivals, arrival{end, true, func(r *rig) { r.send(batch) }})
		},
	}
	require.NoError(t, reader.Read(fixture.Path(t, "testdata", folder)))
	ordered := capture.Order(scrapes, faultsStart, faultsStart, func(string) {})
	var snapshots []capture.Snapshot
	for s, err := range capture.Snapshots(ordered) {
		require.NoError(t, err)
		snapshots = append(snapshots, s)
		arrivals = append(arrivals, arrival{s.Time, false, func(r *rig) { r.scrape(s.Metrics) }})
	}
	lastOfServer := map[int]capture.Snapshot{}
	for i, s := range snapshots {
		lastOfServer[ordered[i].Server] = s
	}
	for _, last := range lastOfServer {
		if snapshots[len(snapshots)-1].Time.Sub(last.Time) > time.Minute {
			at := last.Time.Add(15 * time.Second)
			marker := staleUp(t, last.Metrics, at)
			arrivals = append(arrivals, arrival{at, false, func(r *rig) { r.scrape(marker) }})
		}
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.at.Compare(b.at) })
	return arrivals
}

func staleUp(t *testing.T, target pmetric.Metrics, at time.Time) pmetric.Metrics {
	marker := fixture.Scrape(t, "# TYPE up gauge\nup 0\n", at)
	target.ResourceMetrics().At(0).Resource().CopyTo(marker.ResourceMetrics().At(0).Resource())
	for metric := range walk.Metrics(marker) {
		walk.Numbers(metric).At(0).SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
	}
	return marker
}

// sight is what a Collector says at one time.
type sight struct {
	since                      time.Duration
	state, reason              string
	serving, stalled, down     float64
	outage, overdue, abandoned float64
}

// watch plays a folder under a fake clock, and looks after each flush.
func watch(t *testing.T, folder, limits, settings string) (sights []sight) {
	arrivals := arrivalsOf(t, folder)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(arrivals[0].at))
		r := newRig(t, "status: {}\nflush_interval: 5s\npolicies: [{name: p, attainment_target: 0.99, criteria: {"+limits+"}}]\n"+settings)
		host := &statusHost{Host: r.host}
		r.host = host
		require.NoError(t, r.start())
		defer r.stop()
		nextFlush := time.Now().Add(r.cfg.FlushInterval)
		watchUntil := func(at time.Time) {
			for ; !nextFlush.After(at); nextFlush = nextFlush.Add(r.cfg.FlushInterval) {
				r.wait(time.Until(nextFlush))
				sights = append(sights, r.look(host.page, time.Since(arrivals[0].at)))
			}
			r.wait(time.Until(at))
		}
		for _, a := range arrivals {
			watchUntil(a.at)
			a.deliver(r)
		}
		watchUntil(time.Now().Add(2 * r.cfg.FlushInterval))
	})
	return sights
}

func (r *rig) look(page http.Handler, since time.Duration) sight {
	response := httptest.NewRecorder()
	page.ServeHTTP(response, httptest.NewRequest(http.MethodGet, status.Path, nil))
	var report struct{ State, Reason string }
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &report))
	live := func(query string) (sum float64) {
		for _, series := range r.Live(query) {
			sum += series.Value()
		}
		return sum
	}
	return sight{
		since: since, state: report.State, reason: report.Reason,
		serving: live("slo.engines slo.engine.health=serving"),
		stalled: live("slo.engines slo.engine.health=stalled"),
		down:    live("slo.engines slo.engine.health=down"),
		outage:  r.Sum("slo.engine.outage"), overdue: live("slo.engine.overdue"), abandoned: r.Sum("slo.abandoned"),
	}
}

// between returns the sights from one second of the run to another. There must be some.
func between(t *testing.T, sights []sight, from, to time.Duration) []sight {
	kept := slices.DeleteFunc(slices.Clone(sights), func(s sight) bool { return s.since < from*time.Second || s.since > to*time.Second })
	require.NotEmpty(t, kept)
	return kept
}

func TestHealthyEnginesNeverPage(t *testing.T) {
	for name, c := range map[string]struct {
		fault, limits, settings string
		abandoned               float64
		endsAs                  []string
	}{
		"quick cancels":              {"early-cancel", chatLimits, "", 79, []string{"ok", "at_risk"}},
		"quick cancels, ignored":     {"early-cancel", chatLimits, "ignore_stopped: true", 79, []string{"ok"}},
		"stop buttons, and no HTTP":  {"stops-without-http", chatLimits, "", 45, []string{"at_risk"}},
		"an idle TensorRT-LLM":       {"trtllm-idle-gauge", quickLimits, "", 0, []string{"ok"}},
		"an idle realtime session":   {"vllm-idle-realtime", quickLimits, "", 0, []string{"ok"}},
		"a long prefill":             {"vllm-long-prefill", batchLimits, "", 0, []string{"ok"}},
		"streams counted early":      {"vllm-rust-counts-at-headers-steady", quickLimits, "", 0, []string{"ok"}},
		"the same, and a long queue": {"vllm-rust-counts-at-headers-queue", batchLimits, "", 0, []string{"ok"}},
	} {
		t.Run(name, func(t *testing.T) {
			sights := watch(t, "faults/"+c.fault, c.limits, c.settings)
			for _, s := range sights {
				require.NotEqual(t, "failing", s.state, "%+v", s)
				require.Zero(t, s.stalled+s.down+s.outage+s.overdue, "%+v", s)
			}
			last := sights[len(sights)-1]
			assert.Contains(t, c.endsAs, last.state, last.reason)
			assert.Equal(t, c.abandoned, last.abandoned)
			assert.Equal(t, 1.0, last.serving)
		})
	}
}

// The only pod is last scraped at 189 s, and its successor first at 415 s.
func TestAReplacedPodIsAnOutageUntilItsSuccessorServes(t *testing.T) {
	sights := watch(t, "faults/pod-replaced", chatLimits, "")
	for _, s := range between(t, sights, 60, 190) {
		require.Equal(t, "ok", s.state, "%+v", s)
	}
	for _, s := range between(t, sights, 250, 410) {
		require.Equal(t, "failing", s.state, "%+v", s)
		require.Zero(t, s.serving, "%+v", s)
	}
	for _, s := range between(t, sights, 445, 600) {
		require.Equal(t, 1.0, s.serving, "%+v", s)
		require.NotEqual(t, "ok", s.state, "the window still holds the outage: %+v", s)
	}
	assert.InDelta(t, 200, sights[len(sights)-1].outage, 25)
}

// From 120 s on, no request starts or ends.
func TestAStarvedQueueIsFailing(t *testing.T) {
	sights := watch(t, "faults/starved-queue", quickLimits, "")
	for _, s := range between(t, sights, 200, 720) {
		require.Equal(t, "failing", s.state, "%+v", s)
	}
	assert.InDelta(t, 300, sights[len(sights)-1].overdue, 15)
}

// The replica dies at 20 s, and its gauges go at 40 s.
func TestADeadReplicaWhoseAgentRepeatsItsCountersDoesNotServe(t *testing.T) {
	sights := watch(t, "faults/ray-dead-replica", quickLimits, "")
	for _, s := range between(t, sights, 70, 130) {
		require.Equal(t, "failing", s.state, "%+v", s)
		require.Zero(t, s.serving, "%+v", s)
	}
	assert.InDelta(t, 110, sights[len(sights)-1].outage, 10)
}

func TestAStallThatBeginsAfterAnIdleScrapeIsFailing(t *testing.T) {
	sights := watch(t, "faults/vllm-stall-after-idle", batchLimits, "")
	for _, s := range between(t, sights, 80, 200) {
		require.Equal(t, "failing", s.state, "%+v", s)
		require.Equal(t, 1.0, s.stalled, "%+v", s)
	}
	assert.InDelta(t, 170, sights[len(sights)-1].outage, 10)
}

func TestAHungReplicaIsNamedAndNeverOK(t *testing.T) {
	for _, s := range between(t, watch(t, "faults/hung-replica", chatLimits, ""), 380, 660) {
		require.NotEqual(t, "ok", s.state, "%+v", s)
		require.Equal(t, 1.0, s.stalled, "%+v", s)
		require.Positive(t, s.overdue, "%+v", s)
	}
}

func TestSlowGapsBetweenAllTokensAreNeverOK(t *testing.T) {
	for _, folder := range []string{"captures/timeouts/scrapes", "captures/mixed"} {
		for _, s := range between(t, watch(t, folder, "server.e2e: 60s, server.itl: 1ms", ""), 30, 600) {
			require.NotEqual(t, "ok", s.state, "%s: %+v", folder, s)
		}
	}
}
