package eval

import (
	"cmp"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// compareGroups orders groups by their values: lengths by size, and the rest as text. The overflow group is last.
func compareGroups(a, b *Evaluation) int {
	switch {
	case a.Overflow == b.Overflow:
		return slices.CompareFunc(a.Group, b.Group, func(a, b [2]string) int {
			return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(lengthRank(a), lengthRank(b)), cmp.Compare(a[1], b[1]))
		})
	case a.Overflow:
		return 1
	default:
		return -1
	}
}

func lengthRank(attribute [2]string) int {
	if name := attribute[0]; name != selector.InputLength && name != selector.OutputLength {
		return 0
	}
	return slices.Index(selector.LengthRanges, attribute[1])
}
