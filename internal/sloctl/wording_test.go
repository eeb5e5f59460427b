package sloctl

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTheDetailsAreNarrowAndSayEachThingOnce(t *testing.T) {
	for _, input := range []string{"@captures/gpu-incident", "@captures/crash", "@faults/hung-replica", "@captures/steady/scrapes", "--by gen_ai.request.model @captures/mixed"} {
		got := sloctl(t, "", ttftAt99+"--slo server.tpot:50 --gate "+input)
		for line := range strings.Lines(got.stdout) {
			if strings.HasPrefix(line, " ") {
				assert.LessOrEqual(t, utf8.RuneCountInString(line), 110, line)
			}
		}
		text := unwrapped(got.stdout)
		for _, once := range []string{"(the time to the first token)", "Reached is", "Offered attainment is", "never finished", "About 444"} {
			assert.LessOrEqual(t, strings.Count(text, once), 1, "%s: %s", input, once)
		}
		assert.NotRegexp(t, `TTFT is|policy cli|\bno_[a-z]+| -[\d,]+%`, text+got.stderr, input)
	}
}

func TestSomeUnknownTokensMakeTheirRateALowerBound(t *testing.T) {
	const counted = `{"name":"s","start_unix_ns":1000000000,"end_unix_ns":2000000000,"attributes":{"gen_ai.latency.time_to_first_token":0.1,"gen_ai.usage.completion_tokens":50}}` + "\n"
	uncounted := strings.Replace(counted, "gen_ai.usage.completion_tokens", "other", 1)
	assert.Contains(t, sloctl(t, counted+uncounted, ttftAt99+"-").stdout, "; at least 50 tokens/s")
	assert.Contains(t, sloctl(t, counted+strings.Replace(uncounted, "0.1", "0.9", 1), ttftAt99+"-").stdout, "; 50 tokens/s", "a miss has no good tokens")
}

func TestTheAnswerClaimsNoMoreThanTheInputShows(t *testing.T) {
	policies := fixture.Write(t, "c.yaml", "processors: {slo: {policies: [{name: chat, attainment_target: 0.9, criteria: {server.ttft: 50ms}}, "+
		"{name: gaps, attainment_target: 0.9, criteria: {server.itl: 50ms}}]}}")
	for line, want := range map[string]string{
		ttftAt99 + "-": "The target was met: 100.0% of finished requests were served within the limits, against a target of 99%.",
		ttftAt99 + "--slo server.tpot:50 @captures/steady/scrapes": "It is undecided whether the target was met: the time for each further token cannot be measured from this input.",
		"eval --config " + policies + " -":                         "1 of 2 groups missed the target, and 1 more may have.",
	} {
		assert.Equal(t, want, firstLine(sloctl(t, evenSpans("a", 9, always(0.1)), line).stdout))
	}
}

func TestAnIncidentLiesWithinThePeriod(t *testing.T) {
	got := sloctl(t, evenSpans("a", 300, always(0.9)), ttftAt99+"-").stdout
	_, period, _ := strings.Cut(got, "Period: ")
	start, _, _ := strings.Cut(period, " to ")
	assert.Contains(t, got, "Cause unknown, "+start+" to ")
}

func TestAFewLostRequestsDoNotRoundToNone(t *testing.T) {
	got := sloctl(t, "", ttftAt99+tree(t, files{"0": page{}.String(), "1": page{fast: 100_000, gaveUp: 10}.String()})).stdout
	assert.Contains(t, got, "Up to 0.01% of requests never finished")
}

func TestAStalledReplicaIsAmongTheCauses(t *testing.T) {
	got := sloctl(t, "", ttftAt99+"@faults/hung-replica").stdout
	assert.Regexp(t, `Misses by cause:\n +engines that did not serve +up to 374\n`, got)
	assert.NotContains(t, got, "no outage")
	assert.Regexp(t, `Misses by cause:\n +an outage of 150 s +up to 539\n`, sloctl(t, "", ttftAt99+"@captures/crash").stdout)
}
