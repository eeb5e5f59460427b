package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestAllowancesAreTheSameAsFlagsAndChangeTheDigest(t *testing.T) {
	digests := map[string]bool{}
	for flag, limit := range map[string]string{
		"150":                 "150ms",
		"150+0.15/in":         "{max: 150ms, per_input_token: 0.15ms}",
		"150+0.15/out":        "{max: 150ms, per_output_token: 150us}",
		"1.5e+2+40/out+.5/in": "{max: 150ms, per_input_token: 0.5ms, per_output_token: 40ms}",
	} {
		fromFlag, err := policy.ParseFlags([]string{"server.e2e:" + flag})
		require.NoError(t, err)
		compiled, err := config.Compile(fixture.Config(t, "policies: [{name: cli, criteria: {server.e2e: "+limit+"}}]"), zap.NewNop())
		require.NoError(t, err)
		assert.Equal(t, fromFlag, compiled[0].Policy)
		digests[fromFlag.Digest()] = true
	}
	assert.Len(t, digests, 4)
}

func TestAWrongAllowanceOrLengthIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		"criteria: {server.tpot: {max: 1s, per_input_token: 1ms}}":     "a time per token already",
		"criteria: {server.ttft: {max: 1s, per_input_token: -1ms}}":    "0 or more",
		"criteria: {server.ttft: {max: 1s, per_input_token: 0.15}}":    "per_input_token: 0.15 has no unit",
		"criteria: {server.ttft: 1s}, match: {slo.input_length: 2048}": "use 0-127, 128-511",
	} {
		_, err := fixture.ParseConfig("policies: [{name: p, " + body + "}]")
		assert.ErrorContains(t, err, want)
	}
	for _, flag := range []string{"server.itl:9+1/in", "e2e:9+1/token", "e2e:9+1/in+2/in", "e2e:+1/in", "e2e:9+1.2.3/in", "e2e:9-1/in"} {
		_, err := policy.ParseFlags([]string{flag})
		assert.Error(t, err, flag)
	}
}
