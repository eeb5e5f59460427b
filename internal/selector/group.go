package selector

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Group is a set of dimension values, joined by a byte that valid UTF-8 never holds.
type Group string

const (
	// Overflow takes the requests that find no room for a group of their own.
	Overflow Group = "\xfe"

	separator     = "\xff"
	maxValueBytes = 256
)

// AppendGroup appends the bytes of the item's Group.
func (l *Labels) AppendGroup(buffer []byte) []byte {
	for i, ref := range l.schema.dimensions {
		if i > 0 {
			buffer = append(buffer, separator...)
		}
		buffer = append(buffer, Clean(l.Value(ref))...)
	}
	return buffer
}

// GroupOf takes a value for each dimension, in order.
func GroupOf(values ...string) Group {
	cleaned := make([]string, len(values))
	for i, value := range values {
		cleaned[i] = Clean(value)
	}
	return Group(strings.Join(cleaned, separator))
}

// Clean makes a value valid UTF-8 of at most 256 bytes.
func Clean(value string) string {
	if len(value) <= maxValueBytes && utf8.ValidString(value) {
		return value
	}
	// A character that straddles the limit must stay whole until it is cut off whole.
	value = value[:min(len(value), maxValueBytes+utf8.UTFMax)]
	if !utf8.ValidString(value) {
		value = strings.ToValidUTF8(value, "\uFFFD")
	}
	end := min(len(value), maxValueBytes)
	for end < len(value) && !utf8.RuneStart(value[end]) {
		end--
	}
	return value[:end]
}

// Values yields each of the dimensions that has a value in the group.
func (g Group) Values(dimensions []string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		if g == Overflow {
			return
		}
		rest := string(g)
		for _, name := range dimensions {
			var value string
			value, rest, _ = strings.Cut(rest, separator)
			if value != "" && !yield(name, value) {
				return
			}
		}
	}
}

// Exported returns the name that a dimension has on a data point. Exporters
// overwrite service.* with the Collector's own, so those get a prefix.
func Exported(dimension string) string {
	if strings.HasPrefix(dimension, "service.") {
		return "slo.source." + dimension
	}
	return dimension
}

// Contradicts reports whether a dimension that both groups have has another value in each.
func (g Group) Contradicts(other Group) bool {
	for own, others := string(g), string(other); own != "" && others != ""; {
		var a, b string
		a, own, _ = strings.Cut(own, separator)
		b, others, _ = strings.Cut(others, separator)
		if a != "" && b != "" && a != b {
			return true
		}
	}
	return false
}
