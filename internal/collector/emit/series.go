package emit

import (
	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

type attribute struct{ key, value string }

var (
	lowerBound = attribute{metrics.BoundKey, metrics.LowerBound}
	upperBound = attribute{metrics.BoundKey, metrics.UpperBound}
)

// owner is whose series it is. Either part may be empty.
type owner struct {
	policy string
	group  selector.Group
}

// kind is a series apart from its owner.
type kind struct {
	metric     *metrics.Metric
	attributes [3]attribute
}

func kindOf(m *metrics.Metric, attributes ...attribute) kind {
	k := kind{metric: m}
	copy(k.attributes[:], attributes)
	return k
}

type series struct {
	owner
	kind
}
