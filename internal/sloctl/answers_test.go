package sloctl

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestSavedAnswerInEachForm(t *testing.T) {
	saved, err := os.ReadFile(fixture.Path(t, "testdata/faults/prometheus-answer/query_range.json"))
	require.NoError(t, err)
	var pretty, zipped bytes.Buffer
	require.NoError(t, json.Indent(&pretty, saved, "", "  "))
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(saved)
	require.NoError(t, zipper.Close())
	for form, text := range map[string]string{
		"plain": string(saved), "pretty": pretty.String(), "gzipped": zipped.String(), "twice": string(saved) + pretty.String(),
		"underscores": strings.ReplaceAll(string(saved), "vllm:", "vllm_"),
		"pasted":      "$ curl -s prometheus:9090/api/v1/query_range -d @query\n" + string(saved),
	} {
		t.Run(form, func(t *testing.T) {
			expect(t, sloctl(t, text, "eval --json --slo server.ttft:500 -").objects(t)[0], fields{
				"per_criterion/server.ttft/pass": 9, "per_criterion/server.ttft/fail": 1,
				"per_criterion/server.ttft/attainment_lower": 0.9, "attainment_upper": 0.9,
			})
		})
	}
	assert.Regexp(t, `at most 90.0% +from histograms alone, with no count`, sloctl(t, string(saved), "eval --slo server.ttft:500 -").stdout)
}

// savedBuckets has a histogram that gains so many requests, within 0.5 s and in all, at each of three steps from a time.
func savedBuckets(histogram string, from, quick, all int) string {
	var series []string
	for bound, gain := range map[string]int{"0.5": quick, "+Inf": all} {
		var values []string
		for at := from; at <= from+30; at += 15 {
			values = append(values, fmt.Sprintf(`[%d,"%d"]`, 1790000000+at, at/15*gain))
		}
		series = append(series, fmt.Sprintf(`{"metric":{"__name__":"vllm:%s_seconds_bucket","le":%q,"model_name":"m","instance":"a:8000"},"values":[%s]}`,
			histogram, bound, strings.Join(values, ",")))
	}
	return strings.Join(series, ",")
}

func savedAnswer(extra string, series ...string) string {
	return `{"status":"success",` + extra + `"data":{"resultType":"matrix","result":[` + strings.Join(series, ",") + "]}}\n"
}

func savedTTFT(from int) string { return savedBuckets("time_to_first_token", from, 9, 10) }
func savedE2E(from int) string  { return savedBuckets("e2e_request_latency", from, 0, 10) }

func TestSavedAnswersAreJoinedByMetricAndByTime(t *testing.T) {
	folder := t.TempDir()
	for i, series := range []string{savedTTFT(30), savedE2E(0), savedTTFT(0), savedE2E(30)} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".json")), []byte(savedAnswer("", series)), 0o600))
	}
	expect(t, sloctl(t, "", "eval --json --gate --slo server.ttft:500 --target 0.9 "+folder).objects(t)[0],
		fields{"attainment_lower": 0.9, "attainment_upper": 0.9, "details/engine/offered": 40})
}

func TestSavedAnswersThatCannotPass(t *testing.T) {
	whole := savedTTFT(0) + "," + savedE2E(0)
	for name, c := range map[string]struct {
		text string
		code int
		says string
	}{
		"a sound one does":  {savedAnswer("", whole), exitOK, ""},
		"a remark on style": {savedAnswer(`"warnings":["PromQL info: metric might not be a counter"],`, whole), exitOK, ""},
		"a warning":         {savedAnswer(`"warnings":["store b is down"],`, whole), exitUndecided, "store b is down"},
		"partial":           {savedAnswer(`"isPartial":true,`, whole), exitUndecided, "partial"},
		"empty":             {savedAnswer(""), exitUndecided, "matched no series"},
		"cut off":           {savedAnswer("", whole)[:300], exitUndecided, "cut off"},
		"native histogram": {
			savedAnswer("", whole, `{"metric":{"__name__":"vllm:time_to_first_token_seconds","instance":"b"},"histograms":[[1790000000,{"count":"1","sum":"1"}]]}`),
			exitUndecided, "native histograms",
		},
		"an error":        {`{"status":"error","errorType":"bad_data","error":"parse error at 1:5"}`, exitInput, "query that failed: parse error at 1:5"},
		"an instant":      {`{"status":"success","data":{"resultType":"vector","result":[{"metric":{},"value":[1,"1"]}]}}`, exitInput, "one instant"},
		"a rate":          {savedAnswer("", `{"metric":{"le":"0.5"},"values":[[1790000000,"2"]]}`), exitInput, "rate()"},
		"a named rate":    {savedAnswer("", strings.Replace(whole, `"9"`, `"0.6"`, 1)), exitInput, "rate()"},
		"other metrics":   {savedAnswer("", `{"metric":{"__name__":"node_load1"},"values":[[1790000000,"2"]]}`), exitInput, "no series of a known engine"},
		"a null series":   {savedAnswer("", "null"), exitInput, "damaged"},
		"milliseconds":    {savedAnswer("", strings.ReplaceAll(whole, "[179", "[179000")), exitInput, "Unix seconds"},
		"steps that miss": {savedAnswer("", savedTTFT(0)) + savedAnswer("", savedE2E(2)), exitInput, "the same start, end and step"},
		"two servers":     {savedAnswer("", whole) + savedAnswer("", strings.Replace(whole, `"9"`, `"8"`, 1)), exitInput, "two values at one time"},
	} {
		t.Run(name, func(t *testing.T) {
			got := sloctl(t, c.text, "eval --gate --slo server.ttft:500 --target 0.8 -")
			assert.Equal(t, c.code, got.code, got.stderr)
			assert.Contains(t, got.stderr, c.says)
		})
	}
}
