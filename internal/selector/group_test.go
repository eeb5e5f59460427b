package selector_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

func TestCleanGivesValidTextOfAtMost256Bytes(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for value, want := range map[string]string{
		"a\xffb":            "a\uFFFDb",
		x(300):              x(256),
		x(255) + "é":        x(255),
		x(254) + "é" + x(9): x(254) + "é",
		x(253) + "😀" + x(9): x(253),
		x(255) + "\xff":     x(255),
	} {
		assert.Equal(t, want, selector.Clean(value))
	}
}

func TestValuesCannotSpillIntoTheNextDimension(t *testing.T) {
	dimensions := []string{"a", "b", "c"}
	set, attributes := selector.NewSchema(dimensions).NewLabels(), pcommon.NewMap()
	attributes.PutStr("a", "x\xffy")
	attributes.PutInt("c", 7)
	set.SetItem(attributes)
	group := selector.Group(set.AppendGroup(nil))
	assert.Equal(t, map[string]string{"a": "x\uFFFDy", "c": "7"}, maps.Collect(group.Values(dimensions)))
}
