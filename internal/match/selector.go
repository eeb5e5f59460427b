// Package match picks the policies that apply to an item.
package match

import (
	"iter"
	"maps"
	"math/bits"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/label"
)

// MaxPolicies is the most that a Set can hold.
const MaxPolicies = 64

// Set is a set of policies, by their position in the configuration.
type Set uint64

// Of returns the set of one policy.
func Of(policy int) Set { return 1 << policy }

// First returns the earliest policy of a set that is not empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// All yields the policies in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.First()) {
				return
			}
		}
	}
}

// Values is one policy's match: every attribute must have one of its values.
type Values map[string][]string

// Selector is every policy's match, turned inside out: it costs one look-up
// for each attribute, however many policies there are.
type Selector struct {
	all        Set
	attributes []attribute
}

type attribute struct {
	name        string
	ref         label.Ref
	accepting   map[string]Set
	indifferent Set
}

// NewSelector indexes the matches and adds their attributes to the schema.
func NewSelector(matches []Values, schema *label.Schema) *Selector {
	s := &Selector{}
	names := map[string]bool{}
	for i, values := range matches {
		s.all |= Of(i)
		for name := range values {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		a := attribute{name: name, ref: schema.Want(name), accepting: map[string]Set{}}
		for i, values := range matches {
			if _, named := values[name]; !named {
				a.indifferent |= Of(i)
			}
			for _, value := range values[name] {
				a.accepting[value] |= Of(i)
			}
		}
		s.attributes = append(s.attributes, a)
	}
	return s
}

// Select returns the policies whose match accepts the item.
func (s *Selector) Select(labels *label.Set) Set {
	selected := s.all
	for i := range s.attributes {
		a := &s.attributes[i]
		selected &= a.indifferent | a.accepting[labels.Value(a.ref)]
	}
	return selected
}

// Seen returns the item's value of each attribute that some match names.
func (s *Selector) Seen(labels *label.Set) map[string]string {
	seen := make(map[string]string, len(s.attributes))
	for _, a := range s.attributes {
		seen[a.name] = label.Clean(labels.Value(a.ref))
	}
	return seen
}
