package sloctl

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

type foundIncident struct {
	Start, End          time.Time
	Missed              float64
	BudgetShare         *float64 `json:"budget_share"`
	Replicas            []string
	Cause, Text, Advice string
}

func incidentsOf(t *testing.T, line string) []foundIncident {
	var evaluation struct {
		Details struct{ Incidents []foundIncident }
	}
	got := sloctl(t, "", line+" --json")
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &evaluation), got.stderr)
	require.NotNil(t, evaluation.Details.Incidents)
	return evaluation.Details.Incidents
}

// inputOf gives one kind of file of a recording, all of them, or a server that holds its scrapes.
func inputOf(t *testing.T, name, kind string) string {
	if kind == inServer {
		var store fakeprom.Store
		period := fakeprom.Period(store.AddRecording(t, name))
		return strings.Join(period, " ") + " " + fakeprom.Serve(store.Matrix()).Start(t)
	}
	if !strings.HasPrefix(name, "fleet") {
		return "@captures/" + name + kind
	}
	return strings.ReplaceAll("@/pod-a"+kind+" @/pod-b"+kind+" @/pod-c"+kind, "@", "@captures/"+name)
}

const (
	allFiles     = ""
	scrapesAlone = "/scrapes"
	spansAlone   = "/spans.jsonl.gz"
	inServer     = " in a server"
)

// The times are those of each recording's events.txt.
func TestEachRecordedIncidentHasItsCauseAndItsStart(t *testing.T) {
	const kvLimits = "eval --slo server.ttft:15000 --slo server.tpot:40 "
	scraped, anyInput := []string{allFiles, scrapesAlone, inServer}, []string{allFiles, scrapesAlone, inServer, spansAlone}
	for _, c := range []struct {
		name, policy string
		kinds        []string
		began        int64
		cause, text  string
	}{
		{"gpu-incident", "eval " + h100Limits, scraped, 1798219935, "more_traffic", `^Traffic rose from (3\.[89]|4) to 18 requests a second; the queue reached 45(;|$)`},
		{"gpu-incident", "eval " + h100Limits, []string{spansAlone}, 1798219935, "more_traffic", `^Traffic rose .*only the requests that finished`},
		{"new-surge", fleetLimits, scraped, 1798217105, "more_traffic", `^Traffic rose from (1\.[89]|2) to 7`},
		{"new-kv-pressure", kvLimits, scraped, 1798217363, "more_traffic", `^Traffic rose .*the KV cache was full, and requests were preempted`},
		{"new-kv-pressure", fleetLimits, scraped, 1798217363, "more_traffic", `the KV cache was full, and requests were preempted`},
		{"gpu-noisy-neighbour", "eval " + h100Limits, anyInput, 1798220273, "slower_engine", `^The same work took [45][.\d]* times as long; traffic did not change`},
		{"fleet-slow-replica", fleetLimits, anyInput, 1798217379, "one_replica", `^On pod-b, \d+% of requests missed, against 0%`},
		{"crash", ttftAt90, scraped, 1798198838, "outage", `^No replica served for 150 s`},
		{"stall", ttftAt90, scraped, 1798198513, "stall", `made no token for 120 s`},
		{"new-stall-after-idle", fleetLimits, scraped, 1798217615, "stall", `made no token for 80 s`},
	} {
		for _, kind := range c.kinds {
			t.Run(c.name+kind, func(t *testing.T) {
				found := incidentsOf(t, c.policy+inputOf(t, c.name, kind))
				require.Len(t, found, 1)
				assert.Equal(t, c.cause, found[0].Cause)
				assert.WithinDuration(t, time.Unix(c.began, 0), found[0].Start, 30*time.Second)
				assert.Regexp(t, c.text, found[0].Text)
				assert.NotEmpty(t, found[0].Advice)
				if c.cause == "one_replica" {
					assert.Equal(t, []string{"pod-b"}, found[0].Replicas)
				}
			})
		}
	}
}

func TestHealthyRecordingsHaveNoIncident(t *testing.T) {
	for name, policy := range map[string]string{"untidy": ttftAt90, "fleet-rolling-update": fleetLimits, "new-bad-requests": fleetLimits} {
		for _, kind := range []string{allFiles, scrapesAlone, inServer, spansAlone} {
			assert.Empty(t, incidentsOf(t, policy+inputOf(t, name, kind)), name+kind)
		}
	}
}

// All 156 requests lie above the bucket boundary of 25 ms, and 7 above that of 50 ms.
func TestRequestsInABucketThatStraddlesALimitCostNothing(t *testing.T) {
	found := incidentsOf(t, "eval --slo server.tpot:40 "+inputOf(t, "new-kv-pressure", scrapesAlone))
	require.Len(t, found, 1)
	assert.InDelta(t, 7, found[0].Missed, 0)
}

func TestASurgeAndALaterOutageAreTwoIncidents(t *testing.T) {
	found := incidentsOf(t, fleetLimits+"@captures/new-two-api-servers")
	require.Len(t, found, 2)
	assert.ElementsMatch(t, []string{"more_traffic", "outage"}, []string{found[0].Cause, found[1].Cause})
	assert.GreaterOrEqual(t, found[0].Missed, found[1].Missed)
}

// The clients saw 181 of 783 requests miss.
func TestAnIncidentHasAShareOfTheBudgetIfThereIsATarget(t *testing.T) {
	const fleet = "@captures/fleet-slow-replica"
	found := incidentsOf(t, fleetLimits+"--target 0.9 "+fleet)
	require.Len(t, found, 1)
	assert.InDelta(t, 181, found[0].Missed, 5)
	assert.InDelta(t, found[0].Missed/78.3, *found[0].BudgetShare, 1e-9)
	assert.Nil(t, incidentsOf(t, fleetLimits+fleet)[0].BudgetShare)
}

func TestIncidentsAreOfThePeriod(t *testing.T) {
	const surge = fleetLimits + "@captures/new-surge "
	assert.Empty(t, incidentsOf(t, surge+"--to +40s"))
	found := incidentsOf(t, surge+"--from +80s --to +110s")
	require.Len(t, found, 1)
	assert.Equal(t, "unknown", found[0].Cause)
	assert.WithinDuration(t, time.Unix(1798217055+80, 0), found[0].Start, 10*time.Second)
}

func TestAnIncidentCostsAboutWhatTheClientsLost(t *testing.T) {
	const limits = "eval --slo server.ttft:1000 --slo server.e2e:30000 --target 0.99 "
	for files, want := range map[string]struct{ lost, sent float64 }{
		"@captures/crash":            {469, 759},
		"@faults/hung-replica":       {194, 843},
		"@faults/killed-in-flight":   {17, 842},
		"@faults/pod-replaced":       {293, 886},
		"@faults/outage-and-leavers": {200, 2000},
	} {
		found := incidentsOf(t, limits+files)
		require.Len(t, found, 1, files)
		assert.InEpsilon(t, want.lost, found[0].Missed, 0.2, files)
		assert.InEpsilon(t, want.lost/want.sent/0.01, *found[0].BudgetShare, 0.2, files)
	}
}

func TestAReplicaThatDiesWithRequestsInItIsNamed(t *testing.T) {
	found := incidentsOf(t, fleetLimits+"@faults/killed-in-flight")
	require.Len(t, found, 1)
	assert.Equal(t, "one_replica", found[0].Cause)
	assert.Equal(t, []string{"pod0"}, found[0].Replicas)
	assert.Equal(t, "Replica pod0 stopped with about 17 requests in flight", found[0].Text)
}

func TestTheTextSaysWhatTheTelemetryCannotTell(t *testing.T) {
	const (
		gpu    = "eval --target 0.99 " + h100Limits
		unseen = "Incidents may have gone unseen: the telemetry cannot tell whether "
	)
	for line, want := range map[string]string{
		// This engine has no histogram of TPOT. The clients saw 440 and 467 misses.
		gpu + inputOf(t, "gpu-day", scrapesAlone):             unseen + `4,99\d requests`,
		gpu + inputOf(t, "gpu-noisy-neighbour", scrapesAlone): `Budget left +none +the misses were 4.9 times what the target allows, or more.*whether 4\d\d more requests missed. At least 61 requests missed`,
		// The pods drained between two scrapes, as only their spans show.
		fleetLimits + inputOf(t, "fleet-rolling-update", scrapesAlone): unseen + "8 requests",
		// Of 392 requests, the prefill engine's histogram shows 263 to have missed.
		fleetLimits + "--prefill service.instance.id=prefill @captures/prefill-decode/prefill/scrapes @captures/prefill-decode/decode/scrapes": unseen + `1\d\d requests`,
	} {
		assert.Regexp(t, want, unwrapped(sloctl(t, "", line).stdout), line)
	}
	for _, line := range []string{gpu + "@captures/gpu-day", gpu + "@captures/gpu-noisy-neighbour", fleetLimits + "@captures/fleet-rolling-update"} {
		assert.NotContains(t, sloctl(t, "", line).stdout, "cannot tell", line)
	}
	_, words, _ := overviewOf(t, "", gpu+inputOf(t, "gpu-day", scrapesAlone))
	assert.Contains(t, words, unseen)
}

// The clients sent 2 requests a second for the 29 s of the outage.
func TestASurgeDoesNotAddToTheCostOfALaterOutage(t *testing.T) {
	found := incidentsOf(t, fleetLimits+inputOf(t, "new-two-api-servers", scrapesAlone))
	require.Len(t, found, 2)
	assert.Equal(t, "outage", found[1].Cause)
	assert.InEpsilon(t, 58, found[1].Missed, 0.3)
}

func TestAQueueThatStandsStillBehindOneRequestIsAStall(t *testing.T) {
	found := incidentsOf(t, "eval --slo server.ttft:500 @faults/starved-queue")
	require.Len(t, found, 1)
	assert.Equal(t, "stall", found[0].Cause)
	assert.Regexp(t, `^Replica \S+ started no request for 10 min; the queue reached 300$`, found[0].Text)
}
