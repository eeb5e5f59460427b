package capture

import (
	"path/filepath"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// home is a folder, with its scrapes subfolder. Its scrapes belong to the engine whose spans lie in it.
type home struct {
	// path is absolute, and has no link in it.
	path string
	// shared is what the resources of all its spans have in common; nil if it has no spans.
	shared *pcommon.Map
	// spansNameModel tells that some span has another model than its resource.
	spansNameModel bool
}

// homeOf gives the same home by every path that leads to it.
func (r *Reader) homeOf(file string) *home {
	folder := filepath.Dir(file)
	if known := r.homes[folder]; known != nil {
		return known
	}
	path := folder
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if filepath.Base(path) == "scrapes" {
		path = filepath.Dir(path)
	}
	path = resolve(path)
	if r.homeAt[path] == nil {
		r.homeAt[path] = &home{path: path}
	}
	r.homes[folder] = r.homeAt[path]
	return r.homeAt[path]
}

func (f *file) deliverTraces(traces ptrace.Traces) {
	if f.Scrape != nil && f.isRegular { // A stream lies in no folder.
		f.homeOf(f.name).noteSpans(traces, f.models)
	}
	deliver(f.Traces, traces)
}

func (h *home) noteSpans(traces ptrace.Traces, models modelFinder) {
	for _, resource := range traces.ResourceSpans().All() {
		attributes := resource.Resource().Attributes()
		if h.shared == nil {
			h.shared = new(pcommon.NewMap())
			attributes.CopyTo(*h.shared)
		}
		h.shared.RemoveIf(func(key string, value pcommon.Value) bool {
			other, found := attributes.Get(key)
			return !found || !other.Equal(value)
		})
		h.spansNameModel = h.spansNameModel || models.isOverridden(resource)
	}
}

// resourceFor returns the attributes that the scrapes of the home's only server take from its spans.
// A model among them outranks the scrapes' own label, so it is given only where it is that of
// every span, and the scrapes have no second model to keep apart.
func (h *home) resourceFor(scrapes []*Scrape, models modelFinder) pcommon.Map {
	resource := pcommon.NewMap()
	if h.shared == nil {
		return resource
	}
	h.shared.CopyTo(resource)
	var labelled modelLabels
	for _, s := range scrapes {
		labelled.note(s.models.first)
		labelled.several = labelled.several || s.models.several
	}
	if h.spansNameModel || labelled.several {
		resource.RemoveIf(models.isModel)
	}
	return resource
}

// modelLabels is what scrapes say of their models.
type modelLabels struct {
	first   string
	several bool
}

func (m *modelLabels) note(model string) {
	if m.first == "" {
		m.first = model
	}
	m.several = m.several || (model != "" && model != m.first)
}

// modelFinder finds a model under any of its names, as grouping does.
type modelFinder struct {
	labels *selector.Labels
	model  selector.Ref
}

func newModelFinder(sources *source.Catalog) modelFinder {
	schema := sources.NewSchema(nil)
	model := schema.Want(selector.Model)
	return modelFinder{schema.NewLabels(), model}
}

func (m modelFinder) ofPoint(known *source.Metric, labels pcommon.Map) string {
	m.labels.SetResource(labels)
	if model, found := labels.Get(known.Source.Labels.Model); found {
		m.labels.Offer(source.ResponseModel, model)
	}
	return m.labels.Value(m.model)
}

func (m modelFinder) isModel(key string, value pcommon.Value) bool {
	m.labels.SetResource(pcommon.NewMap())
	m.labels.Offer(key, value)
	return m.labels.Value(m.model) != ""
}

// isOverridden tells whether the resource has a model, and one of its spans another.
func (m modelFinder) isOverridden(resource ptrace.ResourceSpans) bool {
	m.labels.SetResource(resource.Resource().Attributes())
	model := m.labels.Value(m.model)
	if model == "" {
		return false
	}
	for _, scope := range resource.ScopeSpans().All() {
		for _, span := range scope.Spans().All() {
			if m.labels.SetItem(span.Attributes()); m.labels.Value(m.model) != model {
				return true
			}
		}
	}
	return false
}
