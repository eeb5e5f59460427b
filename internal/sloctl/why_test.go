package sloctl

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// spanAt is a request that takes a second, with further attributes as JSON members.
func spanAt(second, ttft float64, attributes string) string {
	start := int64(1_790_000_000e9) + int64(second*1e9)
	return fmt.Sprintf(`{"name":"llm_request","start_unix_ns":%d,"end_unix_ns":%d,"attributes":{"gen_ai.latency.time_to_first_token":%v%s}}`+"\n",
		start, start+1e9, ttft, attributes)
}

func suspectsOf(t *testing.T, stdin, path string) []string {
	return suspectsBy(t, stdin, "--slo server.ttft:500 "+path)
}

func suspectsBy(t *testing.T, stdin, arguments string) (suspects []string) {
	for _, found := range sloctl(t, stdin, "eval --json "+arguments).objects(t)[0]["details/suspects"].([]any) {
		suspects = append(suspects, fmt.Sprint(found.(fields)["attribute"], "=", found.(fields)["value"]))
	}
	return suspects
}

func TestTheSuspectsOfRecordedRuns(t *testing.T) {
	assert.Equal(t, []string{"slo.input_length=2048-8191"}, suspectsOf(t, "", "@captures/mixed"))
	assert.Equal(t, []string{"slo.in_flight=16-31"}, suspectsOf(t, "", "@captures/day-a"))
	first := sloctl(t, "", "eval --slo server.ttft:500 @captures/mixed").stdout
	assert.Contains(t, first, "67% of the misses had prompts of 2,048 tokens or more, against 8% of the others.")
	assert.Equal(t, first, sloctl(t, "", "eval --slo server.ttft:500 @captures/mixed").stdout)
}

func TestASingleOverloadNamesLoad(t *testing.T) {
	for capture, want := range map[string]string{
		"gpu-day": "slo.mean_in_flight=128-255", "gpu-incident": "slo.in_flight=32-127", "overload": "slo.in_flight=32-127",
		// In these, much of the load left no span.
		"new-surge": "slo.in_flight=16-63", "timeouts": "slo.in_flight=16-127",
	} {
		assert.Contains(t, suspectsBy(t, "", "--slo server.ttft:500 --slo server.tpot:50 @captures/"+capture), want, capture)
	}
}

// Each crowd arrives at an engine that is all but idle, so the load at arrival shows nothing of it.
func TestATPOTMissGoesByTheLoadDuringItsLife(t *testing.T) {
	var spans strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	span := func(second, tpot float64) {
		spans.WriteString(spanAt(second, 0.1, fmt.Sprintf(`,"gen_ai.latency.e2e":%v,"gen_ai.usage.completion_tokens":11`, 0.1+10*tpot)))
	}
	for i := range 300 {
		at := float64(3 * i)
		if random.Float64() > 0.1 {
			span(at, 0.02)
			continue
		}
		for j := range 8 {
			span(at+0.01*math.Min(1, float64(j)), 0.09)
		}
	}
	got := sloctl(t, spans.String(), "eval --slo server.tpot:50 -").stdout
	assert.Contains(t, got, "100% of the misses ran beside an average of 4 or more requests, against 0% of the others.")
}

func TestNoSuspectIsToldApartFromTooLittleEvidence(t *testing.T) {
	run := func(missed func(i int) bool) string {
		var spans strings.Builder
		for i := range 600 {
			spans.WriteString(spanAt(float64(i), map[bool]float64{false: 0.1, true: 0.9}[missed(i)], ""))
		}
		return spans.String()
	}
	random := rand.New(rand.NewPCG(1, 1))
	scattered := run(func(int) bool { return random.Float64() < 0.1 })
	assert.Contains(t, sloctl(t, scattered, "eval --slo server.ttft:500 -").stdout, "No length, load or attribute stands out")
	for _, spans := range []string{run(func(i int) bool { return i%200 == 7 }), run(func(i int) bool { return i/60 == 4 })} {
		assert.Contains(t, sloctl(t, spans, "eval --slo server.ttft:500 -").stdout, "too little evidence")
		expect(t, sloctl(t, spans, "eval --json --slo server.ttft:500 -").objects(t)[0], fields{"details/too_little_evidence_for_suspects": true})
	}
}

func TestLostRequestsAreSaidNotToBeExamined(t *testing.T) {
	const note = "Lost requests left no span, so they were not examined."
	assert.Contains(t, sloctl(t, "", "eval --slo server.ttft:500 @captures/incident").stdout, note)
	assert.NotContains(t, sloctl(t, "", "eval --slo server.ttft:150 @captures/steady").stdout, note)
}

func TestGroupsOfLengthsAreInOrderOfSize(t *testing.T) {
	var spans string
	for i, tokens := range []int{3000, 40000, 600, 9000, 5} {
		spans += fmt.Sprintf(`{"name":"s","start_unix_ns":%d,"end_unix_ns":9,"attributes":{"gen_ai.latency.e2e":1,"gen_ai.usage.prompt_tokens":%d}}`+"\n", i+1, tokens)
	}
	got := sloctl(t, spans, "eval --slo server.e2e:2000 --by slo.input_length -")
	assert.Regexp(t, `(?s)0-127.*512-2047.*2048-8191.*8192-32767.*32768\+`, got.stdout)
}

func TestABadReplicaIsASuspectButContentIDsAndResultsAreNot(t *testing.T) {
	var spans strings.Builder
	for i := range 300 {
		attributes, ttft := fmt.Sprintf(`,"replica":"r%d"`, i%3), 0.1
		if i%3 == 2 {
			ttft = 1
			attributes += `,"gen_ai.prompt":"hi","userId":"u1","slo.outcome":"missed","http.status_code":200,"note":"my own words",` +
				`"ref":"85e2adf20514d8c66ecd80f99995b667","gen_ai.response.finish_reasons":"length"`
		}
		spans.WriteString(spanAt(float64(i), ttft, attributes))
	}
	assert.Equal(t, []string{"replica=r2"}, suspectsOf(t, spans.String(), "-"))
}

func TestABadReplicaIsNamedByItsInstanceID(t *testing.T) {
	const uuid = "627cc493-f310-47de-96bd-71410b7dec0"
	var spans strings.Builder
	for i := range 300 {
		start := int64(1_790_000_000+i) * 1e9
		fmt.Fprintf(&spans, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.instance.id","value":{"stringValue":"%[1]s%[2]d"}},`+
			`{"key":"container.id","value":{"stringValue":"c%[2]d"}}]},"scopeSpans":[{"spans":[{"name":"llm_request","startTimeUnixNano":"%[3]d",`+
			`"endTimeUnixNano":"%[4]d","attributes":[{"key":"gen_ai.latency.time_to_first_token","value":{"doubleValue":%[5]v}}]}]}]}]}`+"\n",
			uuid, i%3, start, start+1e9, []float64{0.1, 0.1, 0.9}[i%3])
	}
	assert.Equal(t, []string{"service.instance.id=" + uuid + "2"}, suspectsOf(t, spans.String(), "-"))
}

// drift is a standard normal series that stays alike for about so many steps.
func drift(random *rand.Rand, steps float64) func() float64 {
	keep, value := 1-1/steps, random.NormFloat64()
	return func() float64 {
		value = keep*value + math.Sqrt(1-keep*keep)*random.NormFloat64()
		return value
	}
}

func TestChanceNamesASuspectInAtMostOneRunOfTwenty(t *testing.T) {
	const runs = 100
	for _, burst := range []float64{1, 10, 60} {
		named := 0
		for seed := range uint64(runs) {
			random := rand.New(rand.NewPCG(seed, uint64(burst)))
			latency, length, tenant, pace := drift(random, burst), drift(random, burst), drift(random, burst), drift(random, burst)
			var spans strings.Builder
			for i, at := 0, 0.0; i < 500; i++ {
				at += 0.2 * random.ExpFloat64() * math.Exp(pace()/2)
				spans.WriteString(spanAt(at, 0.2*math.Exp(latency()), fmt.Sprintf(`,"gen_ai.usage.prompt_tokens":%d,"tenant":"t%d","zone":"z%d"`,
					1+int(500*math.Exp(length())), int(tenant()+5), random.IntN(8))))
			}
			named += min(1, len(suspectsOf(t, spans.String(), "-")))
		}
		t.Logf("bursts of %v: %d of %d", burst, named, runs)
		assert.LessOrEqual(t, named, runs/20, "bursts of %v", burst)
	}
}

func TestTheIntervalOfReachedHoldsTheTruePercentile(t *testing.T) {
	const runs = 100
	p90 := 200 * math.Exp(1.28155)
	for _, c := range []struct {
		burst      float64
		leastGiven int
	}{{1, runs * 95 / 100}, {3, runs * 3 / 4}} {
		given, wrong, width := 0, 0, 0.0
		for seed := range uint64(runs) {
			latency := drift(rand.New(rand.NewPCG(seed, 1)), c.burst)
			var spans strings.Builder
			for i := range 500 {
				spans.WriteString(spanAt(float64(i), 0.2*math.Exp(latency()), ""))
			}
			got := sloctl(t, spans.String(), "eval --json --slo server.ttft:500 --target 0.9 -").objects(t)[0]
			if got["details/reached/server.ttft/too_few_requests"] == true {
				continue
			}
			lower, upper := got["details/reached/server.ttft/lower_ms"].(float64), got["details/reached/server.ttft/upper_ms"].(float64)
			given++
			width += upper - lower
			if p90 < lower || upper < p90 {
				wrong++
			}
		}
		t.Logf("bursts of %v: %d given, %d wrong", c.burst, given, wrong)
		assert.GreaterOrEqual(t, given, c.leastGiven)
		assert.LessOrEqual(t, wrong, runs/10)
		assert.LessOrEqual(t, width, 1.5*p90*float64(given))
	}
	for requests, tooFew := range map[int]bool{367: true, 368: false} {
		got := sloctl(t, strings.Repeat(spanAt(0, 0.1, ""), requests), "eval --json --slo server.ttft:500 -").objects(t)[0]
		expect(t, got, fields{"details/reached/server.ttft/too_few_requests": tooFew})
	}
}

func TestEachRequestHasItsTimeTraceAndTokens(t *testing.T) {
	expect(t, sloctl(t, "", "eval --per-request --slo server.ttft:500 @captures/mixed").objects(t)[0],
		fields{"ended_at_ns": 1798199684281158100.0, "trace_id": "f0caacb43b57293cd97e12fba8674000", "input_tokens": 400, "output_tokens": 124})
	expect(t, sloctl(t, flatSpans("0.1"), "eval --per-request --slo server.ttft:500 -").objects(t)[0], fields{"trace_id": nil, "input_tokens": nil, "output_tokens": nil})
}
