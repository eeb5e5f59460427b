package config_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const chat = "policies: [{name: chat, criteria: {server.ttft: 500ms}}]\n"

func policyFile(t *testing.T, rest string) string {
	return fixture.Write(t, "p.json", `{"format": "stormlog.infer.slo", "version": 1, "name": "batch", `+rest+`}`)
}

const e2eCriterion = `"criteria": [{"boundary": "server", "metric": "e2e", "max_ms": 1100.5, "attainment_target": 0.999}]`

func policies(t *testing.T, yaml string) []config.CompiledPolicy {
	compiled, err := config.Compile(fixture.Config(t, yaml), zap.NewNop())
	require.NoError(t, err)
	return compiled
}

func TestMistakesNameThePolicyTheKeyAndTheMend(t *testing.T) {
	inChat := func(fields string) string { return "policies: [{name: chat, " + fields + "}]" }
	withTTFT := func(fields string) string { return inChat("criteria: {server.ttft: 1s}, " + fields) }
	repeat := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i+1)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	for yaml, words := range map[string][]string{
		"{}":                                                              {"policies", "at least one"},
		"policies: {name: chat}":                                          {"policies", "list"},
		inChat("criteria: {}"):                                            {"chat", "criteria", "at least one"},
		inChat("criteria: {server.ttft: 500}"):                            {"chat", "server.ttft", "500ms"},
		inChat("criteria: {server.ttft: '0.5'}"):                          {"chat", "server.ttft", "0.5s"},
		inChat("criteria: {server.ttft: {max: 500}}"):                     {"chat", "server.ttft", "max", "500ms"},
		inChat("criteria: {server.ttft: }"):                               {"chat", "server.ttft", "duration"},
		inChat("criteria: {server.ttft: -1s}"):                            {"chat", "server.ttft", "above 0"},
		inChat("criteria: {server.ttft: fast}"):                           {"chat", "server.ttft", "unit"},
		inChat("criteria: {server.ttft: {min: 1s}}"):                      {"chat", "server.ttft", "min", "max"},
		inChat("criteria: {ttft: 1s}"):                                    {"chat", "ttft", "server.ttft or client.ttft"},
		inChat("criteria: {client.itl: 1s}"):                              {"chat", "client.tpot", "server.itl"},
		inChat("criteria: {server.e2e: {max: 1s, attainment_target: 0}}"): {"chat", "server.e2e", "attainment_target"},
		withTTFT("attainment_target: 99"):                                 {"chat", "attainment_target", "0.99"},
		withTTFT("attainment_target: 99.9"):                               {"write 0.999"},
		withTTFT("attainment_target: 99%"):                                {"chat", "attainment_target", "0.99"},
		withTTFT("target: 0.99"):                                          {"chat", "target", "attainment_target"},
		withTTFT("match: {version: 1.10}"):                                {"chat", "version", "quotes"},
		withTTFT("match: {tier: []}"):                                     {"chat", "tier", "value"},
		withTTFT("conditions: ['span.nonsense ==']"):                      {"chat", "conditions"},
		withTTFT("file: p.json"):                                          {"chat", "file", "remove"},
		"policies: [{file: absent.json}]":                                 {"policies[0]", "absent.json"},
		"policies: [{name: Chat, criteria: {server.ttft: 1s}}]":           {"Chat", "lowercase"},
		"policies: [{name: a, criteria: {server.ttft: 1s}}, {name: a, criteria: {server.e2e: 1s}}]":                {`"a" is repeated`},
		"policies: [{file: " + policyFile(t, e2eCriterion+`, "attainment_target": 99`) + "}]":                      {"p.json", "batch", "attainment_target", "0.99"},
		"policies: [{file: " + policyFile(t, e2eCriterion+`, "interval": {"kind":"sliding","seconds":0.5}`) + "}]": {"batch", "seconds", "1s to 7d"},
		"policies: " + repeat("{name: p%d, criteria: {server.ttft: 1s}}", 65):                                      {"limit is 64"},
		chat + "dimensions: " + repeat("d%d", 17):                                                                  {"dimensions", "limit is 16"},
		chat + "dimensions: [a, a]":           {"dimensions", "twice"},
		chat + "dimensions: [slo.outcome]":    {"dimensions", "slo.outcome"},
		chat + "windows: " + repeat("%dm", 9): {"windows", "limit is 8"},
		chat + "windows: [300]":               {"windows", "300s"},
		chat + "windows: [8d]":                {"windows", "1s to 7d"},
		chat + "windows: [1h, 60m]":           {"windows", "twice"},
		chat + "windows: [1s]\nlateness: 5m":  {"lateness", "100 times"},
		chat + "lateness: 10":                 {"lateness", "10s"},
		chat + "flush_interval: 0s":           {"flush_interval"},
		chat + "zero_hold: 999999d":           {"zero_hold"},
		chat + "dedupe: {horizon: 600}":       {"dedupe.horizon", "600s"},
		chat + "dedupe: {max_spans: 0}":       {"dedupe.max_spans"},
		chat + "join: {timeout: 15}":          {"join.timeout", "15s"},
		chat + "windows:":                     {"windows", "no value"},
		withTTFT("attainment_target: "):       {"chat", "attainment_target", "no value"},
		withTTFT("match: "):                   {"chat", "match", "no value"},
		chat + "derive_tpot:":                 {"derive_tpot", "no value"},
		chat + "dedupe: {enabled: }":          {"enabled", "no value"},
		"policies: [{name: a, criteria: {server.e2e: {max: 1s, attainment_target: }}}]": {"server.e2e", "attainment_target", "no value"},
		chat + "cardinality_limit: 1.5": {"cardinality_limit", "whole"},
		chat + "detail: all":            {"detail", "verdict or full"},
		chat + "temporality: Delta":     {"temporality", "cumulative or delta"},
		chat + "window: 5m":             {"window"},
	} {
		_, err := fixture.ParseConfig(yaml)
		for _, word := range words {
			assert.ErrorContains(t, err, word, yaml)
		}
	}
}

func TestDefaultsSurviveWhatIsNotGiven(t *testing.T) {
	want := config.Default()
	want.Policies = []config.Policy{{Name: "chat", Criteria: map[string]config.Criterion{"server.ttft": {Max: 500 * time.Millisecond}}}}
	want.Windows, want.Dimensions, want.Dedupe.Horizon = []time.Duration{36 * time.Hour}, []string{}, 7*24*time.Hour
	assert.Equal(t, want, fixture.Config(t, chat+"windows: [1d12h]\ndimensions: []\ndedupe: {horizon: 7d}"))
	assert.Equal(t, fixture.Config(t, chat), fixture.Config(t, chat+"dedupe:\njoin:\nstorage:"))
}

func TestInlinePolicyHasTheDigestOfItsDocument(t *testing.T) {
	inline := policies(t, "policies: [{name: batch, criteria: {server.e2e: {max: 1.1005s, attainment_target: 0.999}}}]")
	file := policies(t, "policies: [{file: "+policyFile(t, e2eCriterion)+"}]")
	assert.Equal(t, file[0].Digest(), inline[0].Digest())
}

func TestSlidingIntervalAddsAWindowToItsOwnPolicy(t *testing.T) {
	path := policyFile(t, e2eCriterion+`, "interval": {"kind": "sliding", "seconds": 30}`)
	compiled := policies(t, "policies: [{file: "+path+"}, {name: chat, criteria: {server.ttft: 1s}}]")
	assert.Equal(t, []time.Duration{5 * time.Minute, time.Hour, 30 * time.Second}, compiled[0].Windows)
	assert.Equal(t, []time.Duration{5 * time.Minute, time.Hour}, compiled[1].Windows)
}

func TestMatchValuesAreTextAndNeverSplit(t *testing.T) {
	cfg := fixture.Config(t, `policies: [{name: a, criteria: {server.ttft: 1s}, match: {a: "x,y", b: [7, true, "1.10"]}}]`)
	assert.Equal(t, map[string][]string{"a": {"x,y"}, "b": {"7", "true", "1.10"}}, cfg.Policies[0].Match)
}

// The Collector prints its effective configuration by marshalling it.
func TestMarshalledConfigReadsBack(t *testing.T) {
	cfg := fixture.Config(t, `policies: [{name: a, attainment_target: 1, criteria: {server.ttft: 1s}, match: {a: b}, conditions: ['true']}]`)
	conf, again := confmap.New(), config.Default()
	require.NoError(t, conf.Marshal(cfg))
	require.NoError(t, conf.Unmarshal(again))
	assert.Equal(t, cfg, again)
}

func TestFormatWindow(t *testing.T) {
	for want, length := range map[string]time.Duration{
		"30s": 30 * time.Second, "90s": 90 * time.Second, "5m": 5 * time.Minute, "1h": time.Hour, "7d": 168 * time.Hour, "2500ms": 2500 * time.Millisecond,
	} {
		assert.Equal(t, want, config.FormatWindow(length))
	}
}
