package config_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTheStatusServerIsOffUnlessSet(t *testing.T) {
	const policy = "policies: [{name: p, criteria: {server.e2e: 1s}}]\n"
	assert.False(t, fixture.Config(t, policy).Status.HasValue())
	assert.False(t, fixture.Config(t, policy+"status:").Status.HasValue())

	server := fixture.Config(t, policy+"status: {}").Status.Get()
	require.NotNil(t, server)
	assert.Equal(t, "127.0.0.1:8890", server.NetAddr.Endpoint)
	assert.Positive(t, min(server.ReadHeaderTimeout, server.ReadTimeout, server.WriteTimeout))

	for yaml, want := range map[string]string{
		"status: {}\nwindows: []": "give windows at least one", `status: {endpoint: ""}`: "status.endpoint: give an address", "status: {endpont: x}": "endpont",
	} {
		_, err := fixture.ParseConfig(policy + yaml)
		assert.ErrorContains(t, err, want)
	}
}
