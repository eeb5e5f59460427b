package source

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/judge"
)

// maxTokens is far beyond any request, and keeps one bad count from swamping a counter.
const maxTokens = 1 << 32

// number is a numeric field that may be absent.
type number struct {
	value   float64
	present bool
}

// numberOf takes ints and doubles alike; any other type is absent.
func numberOf(v pcommon.Value) number {
	// Asking for the type costs more than trying the likely ones.
	if double := v.Double(); double != 0 {
		return number{double, true}
	}
	if integer := v.Int(); integer != 0 {
		return number{float64(integer), true}
	}
	switch v.Type() {
	case pcommon.ValueTypeDouble, pcommon.ValueTypeInt:
		return number{0, true}
	default:
		return number{}
	}
}

func (n number) seconds(ifAbsent judge.Reason) judge.Value {
	if !n.present {
		return judge.Value{Reason: ifAbsent}
	}
	return judge.Millis(n.value * 1000)
}

func (n number) phase() judge.Phase { return n.seconds(judge.NotMeasured).AsPhase() }

// tokens returns the number as a count, or 0 and false if it cannot be one.
func (n number) tokens() (count float64, ok bool) {
	if n.present && n.value >= 0 && n.value <= maxTokens {
		return n.value, true
	}
	return 0, false
}

// or returns n if it is present, else other.
func (n number) or(other number) number {
	if n.present {
		return n
	}
	return other
}
