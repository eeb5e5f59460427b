package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

const onePolicy = "policies: [{name: p, criteria: {client.ttft: 1s}}]\n"

func TestAMistakeInASourceIsNamedWithItsFix(t *testing.T) {
	const named = `{name: edge, boundary: client, conditions: ['true'], `
	for sources, want := range map[string]string{
		`{name: edge}`:                                        `sources[0] ("edge"): boundary: write client`,
		`{boundary: client}`:                                  "sources[0]: name: give a letter",
		`{name: edge, boundary: server}`:                      "give conditions for its spans, or metrics",
		`{name: edge, boundary: server, span: {model: m}}`:    "conditions: say which spans are requests",
		named + `spans: {}}`:                                  "spans: unknown key: the keys are name, boundary",
		named + `failed: ['code >']}`:                         "failed: write OTTL such as",
		named + `span: {ttfb: a}}`:                            "span: ttfb: unknown key: the keys are ttft, e2e",
		named + `span: {ttft: a.b}}`:                          "such as {attribute: a.b, unit: ms}",
		named + `span: {ttft: {attribute: a, unit: min}}}`:    "give the unit as ns, us, ms or s",
		named + `span: {ttft: {attribute: a, event: b}}}`:     "write either",
		named + `span: {ttft: {event: b, unit: ms}}}`:         "remove the unit",
		named + `span: {ttft: {attr: b}}}`:                    `unknown key "attr": the keys are attribute, event, unit`,
		named + `span: {tpot: {event: b}}}`:                   "an event is no time per token",
		named + `span: {model: {event: b}}}`:                  "give the name of an attribute",
		named + `span: {model: }}`:                            "there is no value",
		named + `metrics: {up: a}}`:                           "the keys are ttft, e2e, queue, tpot, itl, running, waiting",
		named + `metrics: {ttft: a}}`:                         "such as {name: a, unit: ms}",
		named + `metrics: {ttft: {name: a_bucket, unit: s}}}`: "give the histogram's own name, a",
		named + `metrics: {running: {name: a, unit: s}}}`:     "remove the unit",
		named + `metrics: {ttft: a_seconds, e2e: a_seconds}}`: "a_seconds is given twice",
		named + `}, ` + named + `}`:                           "repeated from sources[0]",
		strings.Repeat(named+`}, `, 17):                       "17 are given, and the limit is 16",
	} {
		_, err := fixture.ParseConfig(onePolicy + "sources: [" + sources + "]")
		assert.ErrorContains(t, err, want, sources)
	}
}

func TestSourcesReadBackAndWarnOfWhatIsNotRead(t *testing.T) {
	cfg := fixture.Config(t, onePolicy+`sources: [{name: e, boundary: client, conditions: 'true', span: {model: m, ttft: {event: t}}, metrics: {ttft: t_seconds, running: r}}]`)
	conf, again := confmap.New(), config.Default()
	require.NoError(t, conf.Marshal(cfg))
	require.NoError(t, conf.Unmarshal(again))
	assert.Equal(t, cfg, again)
	assert.Equal(t, []string{`sources[0] ("e"): metrics: running is not read at the client boundary: remove it, or write boundary: server`}, config.Warnings(cfg))
}
