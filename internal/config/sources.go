package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Catalog returns the sources that a valid configuration reads.
func Catalog(c *Config) *source.Catalog {
	declared, _ := c.compileSources() // Validate has reported any error.
	return source.NewCatalog(source.Options{DeriveTPOT: c.DeriveTPOT, Declared: declared})
}

// WithReading returns c with another component's settings for what a span or a log record means.
func WithReading(c, reading *Config) *Config {
	changed := *c
	changed.Sources, changed.DeriveTPOT, changed.Prefill = reading.Sources, reading.DeriveTPOT, reading.Prefill
	return &changed
}

func (c *Config) compileSources() (compiled []*source.Source, err error) {
	if len(c.Sources) > source.MaxDeclared {
		return nil, fmt.Errorf("sources: %d are given, and the limit is %d", len(c.Sources), source.MaxDeclared)
	}
	for i, d := range c.Sources {
		s, err := d.Compile()
		if earlier := slices.IndexFunc(c.Sources[:i], func(other source.Declaration) bool { return other.Name == d.Name }); earlier >= 0 {
			err = fmt.Errorf("name: it is repeated from sources[%d]: give each source a name of its own", earlier)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", describeItem("sources", i, d.Name), err)
		}
		compiled = append(compiled, s)
	}
	return compiled, nil
}

func decodeSources(raw any) (sources []source.Declaration, err error) {
	items, isList := raw.([]any)
	if !isList && raw != nil {
		return nil, errors.New(`sources: give a list, in which each source starts with "- name:"`)
	}
	for i, item := range items {
		fields, isMap := item.(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("sources[%d]: give a name, a boundary, and conditions or metrics", i)
		}
		var d source.Declaration
		d.Name, _ = fields["name"].(string)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if err := decodeSourceField(&d, key, fields[key]); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", describeItem("sources", i, d.Name), key, err)
			}
		}
		sources = append(sources, d)
	}
	return sources, nil
}

func decodeSourceField(d *source.Declaration, key string, raw any) (err error) {
	switch key {
	case "name":
		d.Name, err = decodeText(raw)
	case "boundary":
		d.Boundary, err = decodeText(raw)
	case "conditions":
		d.Conditions, err = decodeConditions(raw)
	case "failed":
		d.Failed, err = decodeConditions(raw)
	case "span":
		d.Span, err = decodeMap(raw, "ttft: {attribute: first_byte_ms, unit: ms}", func(raw any) (f source.SpanField, err error) {
			err = decodeTexts(raw, &f.Attribute, map[string]*string{"attribute": &f.Attribute, "event": &f.Event, "unit": &f.Unit})
			return f, err
		})
	case "metrics":
		d.Metrics, err = decodeMap(raw, "ttft: {name: ttft_milliseconds, unit: ms}", func(raw any) (f source.MetricField, err error) {
			err = decodeTexts(raw, &f.Name, map[string]*string{"name": &f.Name, "unit": &f.Unit})
			return f, err
		})
	default:
		return errors.New("unknown key: the keys are name, boundary, conditions, failed, span and metrics")
	}
	return err
}

// decodeTexts reads a map of strings, or one string as its short form.
func decodeTexts(raw any, short *string, into map[string]*string) (err error) {
	fields, isMap := raw.(map[string]any)
	if !isMap {
		*short, err = decodeText(raw)
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if into[key] == nil {
			return fmt.Errorf("unknown key %q: the keys are %s", key, strings.Join(slices.Sorted(maps.Keys(into)), ", "))
		}
		if *into[key], err = decodeText(fields[key]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}
