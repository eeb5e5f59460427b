package selector

import (
	"fmt"
	"slices"
	"strings"
)

// These attributes are on no item. They are worked out from a request's token counts.
const (
	InputLength  = "slo.input_length"
	OutputLength = "slo.output_length"
)

// LengthRanges are their values. Each range is four times as long as the one before.
var LengthRanges = []string{"0-127", "128-511", "512-2047", "2048-8191", "8192-32767", "32768+"}

// LengthRange returns the position in LengthRanges of a number of tokens.
func LengthRange(tokens float64) (i int) {
	for end := 128.0; tokens >= end && i < len(LengthRanges)-1; end *= 4 {
		i++
	}
	return i
}

// CheckValues refuses a match that no request can meet.
func CheckValues(name string, values []string) error {
	for _, value := range values {
		if (name == InputLength || name == OutputLength) && !slices.Contains(LengthRanges, value) {
			return fmt.Errorf("%q is not one of its ranges: use %s", value, strings.Join(LengthRanges, ", "))
		}
	}
	return nil
}

// WantsLengths reports whether SetLength would change anything.
func (l *Labels) WantsLengths() bool { return l.schema.hasLengths }

// SetLength gives the item one of the two lengths.
func (l *Labels) SetLength(name string, tokens float64) {
	if i := slices.Index(l.schema.names, name); i >= 0 {
		l.item[i], l.onItem = LengthRanges[LengthRange(tokens)], true
	}
}
