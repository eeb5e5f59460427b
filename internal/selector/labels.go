package selector

import (
	"cmp"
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
	hasLengths bool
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
	s.hasLengths = s.hasLengths || name == InputLength || name == OutputLength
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

// NewLabels returns empty labels for one goroutine to reuse.
func (s *Schema) NewLabels() *Labels {
	return &Labels{schema: s, item: make([]string, len(s.names)), resource: make([]string, len(s.names))}
}

// SetResource moves on to the items of another resource.
func (l *Labels) SetResource(attributes pcommon.Map) {
	l.SetItem(attributes)
	copy(l.resource, l.item)
	l.ClearItem()
}

// SetItem moves on to an item that has these attributes.
func (l *Labels) SetItem(attributes pcommon.Map) {
	l.ClearItem()
	for key, value := range attributes.All() {
		l.Offer(key, value)
	}
}

// ClearItem moves on to an item whose attributes will come through Offer.
func (l *Labels) ClearItem() {
	if l.onItem {
		clear(l.item)
		l.onItem = false
	}
}

// Offer keeps an attribute of the item if it is wanted.
func (l *Labels) Offer(key string, value pcommon.Value) {
	if l.schema.lengths>>(len(key)&63)&1 != 0 {
		l.keep(key, value)
	}
}

func (l *Labels) keep(key string, value pcommon.Value) {
	for i, name := range l.schema.names {
		// Keys of one length mostly share their start, and differ at their end.
		if len(name) == len(key) && name[len(name)-1] == key[len(key)-1] && name == key {
			l.item[i], l.onItem = value.AsString(), true
		}
	}
}

// OnItem reports whether the item has a wanted attribute of its own.
func (l *Labels) OnItem() bool { return l.onItem }

// Value returns an attribute as text, or "" if it has no value.
func (l *Labels) Value(ref Ref) string {
	for _, i := range ref {
		if l.item[i] != "" {
			return l.item[i]
		}
		if l.resource[i] != "" {
			return l.resource[i]
		}
	}
	return ""
}

// Found returns the wanted attributes that have a value. An item that has just these gets the same policies and group.
func (l *Labels) Found() map[string]string {
	found := map[string]string{}
	for i, name := range l.schema.names {
		if value := cmp.Or(l.item[i], l.resource[i]); value != "" {
			found[name] = value
		}
	}
	return found
}
