package selector

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Model is the attribute that names the model. Sources have other names for it, which a Schema falls back to.
const Model = "gen_ai.request.model"

// Schema is the fixed list of attributes to look for.
type Schema struct {
	names []string
	// lengths has a bit for the length of each name, which rejects most other keys at once.
	lengths    uint64
	dimensions []Ref
	modelNames []string
}

// Ref is an attribute and its fallbacks, as positions in a Schema.
type Ref []int

// NewSchema returns a schema that groups by the dimensions.
func NewSchema(dimensions []string, modelNames ...string) *Schema {
	s := &Schema{modelNames: modelNames}
	for _, name := range dimensions {
		s.dimensions = append(s.dimensions, s.Want(name))
	}
	return s
}

// Want adds an attribute to look for. Its name is not empty. Call it before NewLabels.
func (s *Schema) Want(name string) Ref {
	names := []string{name}
	if name == Model {
		names = append(names, s.modelNames...)
	}
	ref := make(Ref, len(names))
	for i, name := range names {
		if !slices.Contains(s.names, name) {
			s.names = append(s.names, name)
			s.lengths |= 1 << (len(name) & 63)
		}
		ref[i] = slices.Index(s.names, name)
	}
	return ref
}

// Labels holds the wanted attributes of one item and of its resource.
type Labels struct {
	schema         *Schema
	item, resource []string
	onItem         bool
}

// NewLabels returns an empty set for one goroutine to reuse.
func (s *Schema) NewLabels() *Labels {
	return &Labels{schema: s, item: make([]string, len(s.names)), resource: make([]string, len(s.names))}
}

// SetResource moves on to the items of another resource.
func (s *Labels) SetResource(attributes pcommon.Map) {
	s.SetItem(attributes)
	copy(s.resource, s.item)
	s.ClearItem()
}

// SetItem moves on to an item that has these attributes.
func (s *Labels) SetItem(attributes pcommon.Map) {
	s.ClearItem()
	for key, value := range attributes.All() {
		s.Offer(key, value)
	}
}

// ClearItem moves on to an item whose attributes will come through Offer.
func (s *Labels) ClearItem() {
	if s.onItem {
		clear(s.item)
		s.onItem = false
	}
}

// Offer keeps an attribute of the item if it is wanted.
func (s *Labels) Offer(key string, value pcommon.Value) {
	if s.schema.lengths>>(len(key)&63)&1 != 0 {
		s.keep(key, value)
	}
}

func (s *Labels) keep(key string, value pcommon.Value) {
	for i, name := range s.schema.names {
		// Keys of one length mostly share their start, and differ at their end.
		if len(name) == len(key) && name[len(name)-1] == key[len(key)-1] && name == key {
			s.item[i], s.onItem = value.AsString(), true
		}
	}
}

// OnItem tells whether the item has a wanted attribute of its own.
func (s *Labels) OnItem() bool { return s.onItem }

// Value returns an attribute as text, or "" if it has no value.
func (s *Labels) Value(ref Ref) string {
	for _, i := range ref {
		if s.item[i] != "" {
			return s.item[i]
		}
		if s.resource[i] != "" {
			return s.resource[i]
		}
	}
	return ""
}
