package source

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
)

// UnmarshalJSON takes anything but a number for an absent one, as spans do.
func (n *number) UnmarshalJSON(text []byte) error {
	*n = parseNumber(string(text))
	return nil
}

func parseNumber(text string) number {
	value, err := strconv.ParseFloat(text, 64)
	return number{value, err == nil || errors.Is(err, strconv.ErrRange)}
}

// summed is a list of numbers, of which only the sum is kept.
type summed number

// UnmarshalJSON leaves the sum absent if any item is.
func (s *summed) UnmarshalJSON(text []byte) error {
	var list []number
	if err := json.Unmarshal(text, &list); err != nil {
		return err
	}
	sum := number{present: list != nil}
	for _, item := range list {
		sum = sum.plus(item)
	}
	*s = summed(sum)
	return nil
}

// Nanos is a time or a length in nanoseconds, which may be absent. A float64 would round it.
type Nanos struct {
	Value   int64
	Present bool
}

// UnmarshalJSON also takes a number in quotes, as OTLP and JavaScript write large ones.
func (n *Nanos) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	var literal json.Number
	if err := json.Unmarshal(text, &literal); err != nil {
		return errors.New("a time must be a number of nanoseconds, and not " + string(text[:min(len(text), 40)]))
	}
	if exact, err := literal.Int64(); err == nil {
		*n = Nanos{exact, true}
	} else if rounded, err := literal.Float64(); err == nil && math.Abs(rounded) < math.MaxInt64 {
		*n = Nanos{int64(rounded), true}
	}
	return nil
}
