package sloctl

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func TestReplaySaysWhatItSendsBeforeItsWarnings(t *testing.T) {
	backend, err := loopback.StartBackend()
	require.NoError(t, err)
	defer backend.Stop()
	run := fixture.Path(t, "testdata", "captures", "build-old")
	replay := func(flags ...string) []string {
		var terminal bytes.Buffer
		args := append([]string{"replay", "--endpoint", backend.Address, run}, flags...)
		require.Equal(t, exitOK, Run(t.Context(), "test", args, nil, &terminal, &terminal), terminal.String())
		return strings.Split(strings.TrimSpace(terminal.String()), "\n")
	}
	atOnce, paced := replay(), replay("--speed", "100000")
	require.Len(t, atOnce, 2)
	assert.Regexp(t, `^Sent 451 spans and \d+ scrapes from .*build-old to 127.0.0.1:`, atOnce[0])
	assert.Regexp(t, `^warning: `, atOnce[1])
	require.Len(t, paced, 3)
	assert.Regexp(t, `^Sending 451 spans .* at 100000 times the recorded pace.$`, paced[0])
	assert.Equal(t, []string{atOnce[1], atOnce[0]}, paced[1:])
	assert.Len(t, backend.Spans(), 2*451)
}
