package sloctl

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

func TestSuggestedLimitsPassAndNoneCanBeAStepLower(t *testing.T) {
	type steps map[string][2]float64 // The limit, and the step below it.
	for input, want := range map[string]steps{
		"@captures/fleet-slow-replica":          {"server.ttft": {370, 360}, "server.tpot": {74, 73}},
		"@captures/new-kv-pressure/scrapes":     {"server.ttft": {20000, 10000}, "server.tpot": {75, 50}},
		"@captures/gpu-noisy-neighbour/scrapes": {"server.ttft": {1000, 750}, "server.e2e": {40000, 30000}}, // vLLM 0.10.2 has no histogram of TPOT.
	} {
		t.Run(strings.TrimPrefix(input, "@"), func(t *testing.T) {
			t.Parallel()
			got := sloctl(t, "", "suggest "+input)
			assert.Equal(t, exitOK, got.code)
			limits := limitsOf(suggested(t, got, "", input)[0])
			require.Len(t, limits, len(want))
			for lowered := range want {
				assert.Equal(t, want[lowered][0], limits[lowered], lowered)
				line := "eval --gate --target 0.99 " + input
				for key, ms := range limits {
					if key == lowered {
						ms = want[key][1]
					}
					line += fmt.Sprintf(" --slo %s:%v", key, ms)
				}
				assert.Contains(t, []int{exitFailed, exitUndecided}, sloctl(t, "", line).code, line)
			}
		})
	}
}

func TestSuggestRefusesWhatNoLimitMeets(t *testing.T) {
	for input, c := range map[string]struct {
		code int
		says string
	}{
		"@captures/gpu-incident/scrapes":             {exitFailed, "1034 were served; 359 clients left before the end"},
		"@captures/new-two-api-servers/scrapes":      {exitFailed, "no engine served for 30 s; up to 177 were turned away"},
		"--target 0.6 @faults/sglang-refused":        {exitFailed, "10 were served; 90 failed"},
		"--target 0.6 @faults/guidellm-cut-off-slow": {exitUndecided, "None of client.ttft, client.tpot and client.e2e is known"},
		// Only the second reading, which has limits, can show these two.
		"--target 0.6 @faults/hung-replica":           {exitUndecided, "1 engine is stalled (pod0)"},
		"--target 0.6 @faults/starved-queue":          {exitFailed, "286 were still held at the end"},
		"@captures/new-bad-requests/scrapes":          {exitUndecided, "add --ignore-stopped"},
		"@captures/prefill-decode":                    {exitUndecided, "set prefill (--prefill)"},
		"--to 2001-01-01 @captures/new-surge/scrapes": {exitUndecided, "No request was counted"},
	} {
		t.Run(input, func(t *testing.T) {
			t.Parallel()
			got := sloctl(t, "", "suggest "+input)
			assert.Equal(t, c.code, got.code)
			assert.Contains(t, got.stderr, c.says)
			assert.NotContains(t, got.stderr, "survey")
			assert.Empty(t, got.stdout)
		})
	}
}

func TestSuggestsAdviceWorks(t *testing.T) {
	t.Parallel()
	input := "@captures/new-surge/scrapes"
	target := regexp.MustCompile(`at most (0\.\d+)`).FindStringSubmatch(sloctl(t, "", "suggest "+input).stderr)
	require.NotNil(t, target)
	assert.Len(t, suggested(t, sloctl(t, "", "suggest --target "+target[1]+" "+input), "", input), 1)

	input = "@captures/new-bad-requests/scrapes"
	assert.Len(t, suggested(t, sloctl(t, "", "suggest --ignore-stopped "+input), "", input), 1)
}

func TestSuggestLoosensForTheRequestsThatAreOverdueAtTheEnd(t *testing.T) {
	t.Parallel()
	input := "--to +100s @captures/new-kv-pressure"
	assert.Len(t, suggested(t, sloctl(t, "", "suggest --target 0.5 "+input), "", input), 1)
}

func TestSuggestCoversBothSidesAndSplitRequests(t *testing.T) {
	t.Parallel()
	policies := suggested(t, sloctl(t, "", "suggest @captures/steady"), "", "@captures/steady")
	require.Len(t, policies, 2)
	assert.Empty(t, policies[0].Match, "these spans name no model")
	assert.Equal(t, map[string]float64{"client.ttft": 320, "client.tpot": 36}, limitsOf(policies[1]))

	got := sloctl(t, "", "suggest --target 0.5 --prefill service.instance.id=prefill @captures/prefill-decode")
	assert.Len(t, suggested(t, got, "", "@captures/prefill-decode"), 1)
}

func TestSuggestReadsAServer(t *testing.T) {
	t.Parallel()
	var store fakeprom.Store
	first, last := store.AddRecording(t, "new-kv-pressure")
	server := fakeprom.Serve(store.Matrix())
	input := func(from time.Time, url string) string {
		return strings.Join(fakeprom.Period(from, last), " ") + " " + url
	}
	whole := input(first, server.Start(t))
	got := sloctl(t, "", "suggest "+whole)
	assert.Equal(t, exitOK, got.code)
	assert.Equal(t, map[string]float64{"server.ttft": 20000, "server.tpot": 75}, limitsOf(suggested(t, got, "", whole)[0]))

	partial := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.Replace(answer.Body.String(), "{", `{"warnings":["a store is down"],`, 1))
	}))
	defer partial.Close()
	for _, line := range []string{input(first, partial.URL), input(first.Add(-time.Hour), server.Start(t))} {
		got := sloctl(t, "", "suggest "+line)
		assert.Equal(t, exitUndecided, got.code, got.stderr)
		assert.Contains(t, got.stderr, "The input cannot show that any limit was met")
		assert.Empty(t, got.stdout)
	}
}
