package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTheDeploymentsKeepWhatIsReadToday(t *testing.T) {
	for _, path := range []string{"helm/otelcol-slo/templates/_config.tpl"} {
		text, err := os.ReadFile(fixture.Path(t, "deploy", path))
		require.NoError(t, err)
		want, err := updated(text)
		require.NoError(t, err, path)
		assert.Equal(t, string(want), string(text), "run make generate")
	}
}
