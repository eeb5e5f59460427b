package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func TestTheChartsGeneratedFilesAreCurrent(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(fixture.Path(t, "deploy", path))
		require.NoError(t, err)
		return string(text)
	}
	var rules strings.Builder
	require.NoError(t, write(&rules))
	assert.Equal(t, rules.String(), read("helm/otelcol-slo/generated/rules.yaml"), "run make generate")
	assert.Equal(t, read("grafana/dashboard.json"), read("helm/otelcol-slo/generated/dashboard.json"), "run make generate")
}
