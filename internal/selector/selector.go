// Package selector finds which policies apply to a span, log record or data point, and which group it counts in.
package selector

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// MaxPolicies is the most that a PolicySet can hold.
const MaxPolicies = 64

// PolicySet is a set of policies, by their position in the configuration.
type PolicySet uint64

// Only returns the set of one policy.
func Only(policy int) PolicySet { return 1 << policy }

// First returns the earliest policy of a set that is not empty.
func (s PolicySet) First() int { return bits.TrailingZeros64(uint64(s)) }

// All yields the policies in order.
func (s PolicySet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.First()) {
				return
			}
		}
	}
}

// Match is one policy's match: every attribute must have one of its values.
type Match map[string][]string

// Selector indexes the policies' matches by attribute. It costs one look-up for each attribute, however many policies there are.
type Selector struct {
	all        PolicySet
	attributes []attribute
}

type attribute struct {
	name string
	ref  Ref
	// accepting has, by value, the policies that list it. indifferent has those that do not name the attribute.
	accepting   map[string]PolicySet
	indifferent PolicySet
}

// New indexes the matches and adds their attributes to the schema.
func New(matches []Match, schema *Schema) *Selector {
	s := &Selector{}
	names := map[string]bool{}
	for i, values := range matches {
		s.all |= Only(i)
		for name := range values {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		a := attribute{name: name, ref: schema.Want(name), accepting: map[string]PolicySet{}}
		for i, values := range matches {
			if _, named := values[name]; !named {
				a.indifferent |= Only(i)
			}
			for _, value := range values[name] {
				a.accepting[value] |= Only(i)
			}
		}
		s.attributes = append(s.attributes, a)
	}
	return s
}

// Select returns the policies whose match accepts the item.
func (s *Selector) Select(labels *Labels) PolicySet {
	selected := s.all
	for i := range s.attributes {
		a := &s.attributes[i]
		selected &= a.indifferent | a.accepting[labels.Value(a.ref)]
	}
	return selected
}

// HasAll reports whether the item has a value, whichever it is, for each attribute that some match names.
func (s *Selector) HasAll(labels *Labels) bool {
	return !slices.ContainsFunc(s.attributes, func(a attribute) bool { return labels.Value(a.ref) == "" })
}

// Seen returns the item's value of each attribute that some match names.
func (s *Selector) Seen(labels *Labels) map[string]string {
	seen := make(map[string]string, len(s.attributes))
	for _, a := range s.attributes {
		seen[a.name] = Clean(labels.Value(a.ref))
	}
	return seen
}
