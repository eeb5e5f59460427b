package source

import (
	"math/bits"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// builtIn lists the sources in the order in which they are asked. The first to claim a span or a metric has it.
// Gateways come first, since some borrow a library's attributes and mean something else by them.
var builtIn = slices.Concat(gateways, libraries, engines)

// Options are the settings that change how telemetry is read.
type Options struct {
	// DeriveTPOT allows server.tpot for a single request.
	DeriveTPOT bool
	// Declared are the compiled sources of the configuration, which are asked before the built-in ones.
	Declared []*Source
}

// Catalog is the sources of one configuration, with their tables indexed. It does not change once it is built.
type Catalog struct {
	options    Options
	sources    []*Source
	declared   []*declaredSpans
	marks      markIndex
	metrics    map[string]*Metric
	prefixes   []string
	modelNames []string
}

// NewCatalog indexes the declared and the built-in sources.
func NewCatalog(options Options) *Catalog {
	c := &Catalog{options: options, sources: slices.Concat(options.Declared, builtIn), metrics: map[string]*Metric{}}
	for i, s := range c.sources {
		if s.declared != nil {
			c.declared = append(c.declared, s.declared)
		}
		for _, key := range s.marks {
			c.marks.add(key, i)
		}
		for _, name := range s.modelNames {
			if !slices.Contains(c.modelNames, name) {
				c.modelNames = append(c.modelNames, name)
			}
		}
		c.addMetrics(s)
	}
	// A declared metric has no prefix but its whole name.
	for _, s := range options.Declared {
		for _, row := range s.metrics {
			c.prefixes = append(c.prefixes, row.name)
		}
	}
	return c
}

// Named returns the source of that name, or nil.
func (c *Catalog) Named(name string) *Source {
	if i := slices.IndexFunc(c.sources, func(s *Source) bool { return s.Name == name }); i >= 0 {
		return c.sources[i]
	}
	return nil
}

// NewSchema returns a schema that groups by the dimensions, and finds the model under any source's name for it.
func (c *Catalog) NewSchema(dimensions []string) *selector.Schema {
	return selector.NewSchema(dimensions, c.modelNames...)
}

// shareID gives the whole id where no source knows its form.
func (c *Catalog) shareID(id string, ofResponse bool) (shared, otherwise string) {
	for _, s := range c.sources {
		if s.shareID == nil {
			continue
		}
		if shared, otherwise = s.shareID(id, ofResponse); shared != "" {
			return shared, otherwise
		}
	}
	return id, ""
}

// applyOptions is the last step in reading what an engine says of a request.
func (c *Catalog) applyOptions(r *Request) {
	if !c.options.DeriveTPOT {
		r.Values[policy.ServerTPOT] = judge.Value{Reason: judge.AggregateOnly}
	}
}

// sourceSet has a bit for each position in a catalog.
type sourceSet uint64

func (s sourceSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// markIndex finds the sources that an attribute marks.
type markIndex struct {
	// endings has, for each length of a key, a bit for its last byte. That rejects most other keys without hashing them.
	endings [64]uint64
	sources map[string]sourceSet
}

func (m *markIndex) add(key string, position int) {
	if m.sources == nil {
		m.sources = map[string]sourceSet{}
	}
	m.sources[key] |= 1 << position
	m.endings[len(key)&63] |= 1 << (key[len(key)-1] & 63)
}

func (m *markIndex) find(key string) sourceSet {
	if key == "" || m.endings[len(key)&63]>>(key[len(key)-1]&63)&1 == 0 {
		return 0
	}
	return m.sources[key]
}
