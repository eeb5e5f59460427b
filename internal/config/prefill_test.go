package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestPrefillIsWrittenAsMatchIs(t *testing.T) {
	const policies = "policies: [{name: p, criteria: {server.ttft: 1s}}]\n"
	cfg := fixture.Config(t, policies+`prefill: {llm-d.ai/role: "a,b", rank: [0, 1]}`)
	assert.Equal(t, map[string][]string{"llm-d.ai/role": {"a,b"}, "rank": {"0", "1"}}, cfg.Prefill)
	for yaml, message := range map[string]string{
		"prefill:":             "prefill: there is no value",
		"prefill: role":        "prefill: give a map",
		"prefill: {role: []}":  "prefill: role: give a value or a list of values",
		"prefill: {role: 1.1}": "prefill: role: put 1.1 in quotes",
	} {
		_, err := fixture.ParseConfig(policies + yaml)
		assert.ErrorContains(t, err, message)
	}
}
