package scrape_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/engines/scrape"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

// Stored baselines are found again by these numbers.
func TestAnIdentityIsTheSameInEveryProcess(t *testing.T) {
	identity := func(attributes fixture.Attributes) uint64 {
		labels := pcommon.NewMap()
		attributes.CopyTo(labels)
		return scrape.HashOf(labels, func(string) bool { return true })
	}
	assert.Equal(t, uint64(0x66d21eefe5152b), identity(fixture.Attributes{"engine": "0", "model_name": "m"}))
	assert.NotEqual(t, identity(fixture.Attributes{"a": "x", "b": "y"}), identity(fixture.Attributes{"a": "y", "b": "x"}))
}
