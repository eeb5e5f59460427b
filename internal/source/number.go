package source

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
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

func (n number) millis(ifAbsent judge.Reason) judge.Value {
	if !n.present {
		return judge.Value{Reason: ifAbsent}
	}
	return judge.Millis(n.value)
}

// unchecked is millis for one end of a difference, of which only the result has to be a latency.
func (n number) unchecked(ifAbsent judge.Reason) judge.Value {
	if !n.present {
		return judge.Value{Reason: ifAbsent}
	}
	return judge.Value{MS: n.value}
}

func (n number) seconds(ifAbsent judge.Reason) judge.Value {
	if !n.present {
		return judge.Value{Reason: ifAbsent}
	}
	return judge.Millis(n.value * 1000)
}

// The conversion rounds the product, so that it cannot be fused with a later sum.
func (n number) times(factor float64) number { return number{float64(n.value * factor), n.present} }

func (n number) plus(other number) number {
	return number{n.value + other.value, n.present && other.present}
}

// unixNanos converts seconds, and gives 0 for what cannot be a time.
func (n number) unixNanos() int64 {
	if nanos := n.value * 1e9; n.present && nanos > 0 && nanos < math.MaxInt64 {
		return int64(nanos)
	}
	return 0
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

// nonZero is for engines that write 0 for what they did not measure.
func (n number) nonZero() number { return number{n.value, n.present && n.value != 0} }
