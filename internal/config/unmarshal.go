package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/xconfmap"
)

// errNoValue is mostly an environment variable that is not set.
var errNoValue = errors.New("there is no value: give one, or remove the key")

// Unmarshal brings the short forms into the shape of Config, and refuses
// those that confmap would misread, before confmap decodes the rest.
func (c *Config) Unmarshal(conf *confmap.Conf) error {
	raw := conf.ToStringMap()
	if err := refuseMisreadValues(conf, raw); err != nil {
		return err
	}
	if err := parseDurations(raw); err != nil {
		return err
	}
	keepMatchTexts(raw, xconfmap.ToStringMapRaw(conf))
	if prefill, given := raw["prefill"]; given {
		var err error
		if c.Prefill, err = decodePrefill(prefill); err != nil {
			return fmt.Errorf("prefill: %w", err)
		}
	}
	policies, err := decodePolicies(raw["policies"])
	if err != nil {
		return err
	}
	sources, err := decodeSources(raw["sources"])
	if err != nil {
		return err
	}
	delete(raw, "prefill")
	delete(raw, "policies")
	delete(raw, "sources")
	if raw["status"] == nil { // A printed configuration says so for "off", and confmap would open a port for it.
		delete(raw, "status")
	}
	type plain Config // without this method
	if err := confmap.NewFromStringMap(raw).Unmarshal((*plain)(c)); err != nil {
		return err
	}
	if policies != nil {
		c.Policies = policies
	}
	if sources != nil {
		c.Sources = sources
	}
	return nil
}

// refuseMisreadValues refuses what confmap would silently read as an empty list, as false, or as a whole number.
func refuseMisreadValues(conf *confmap.Conf, raw map[string]any) error {
	for _, key := range []string{"windows", "dimensions"} {
		if value, given := raw[key]; given && value == nil {
			return fmt.Errorf("%s: %w, or write [] for none", key, errNoValue)
		}
	}
	for _, path := range []string{"derive_tpot", "ignore_stopped", "dedupe::enabled"} {
		if conf.IsSet(path) && conf.Get(path) == nil {
			return fmt.Errorf("%s: %w", path, errNoValue)
		}
	}
	for _, path := range []string{"cardinality_limit", "dedupe::max_spans", "join::max_pending"} {
		if number, isFloat := conf.Get(path).(float64); isFloat && number != math.Trunc(number) {
			return fmt.Errorf("%s: give a whole number", path)
		}
	}
	return nil
}

// parseDurations replaces each duration outside the policies with a time.Duration.
func parseDurations(raw map[string]any) error {
	for _, path := range []string{"lateness", "flush_interval", "zero_hold", "stall_after", "retire_after", "dedupe.horizon", "join.timeout"} {
		parent, key := raw, path
		if section, rest, nested := strings.Cut(path, "."); nested {
			parent, key = field(raw, section), rest
		}
		if value, given := parent[key]; given {
			var err error
			if parent[key], err = parseDuration(value); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	if value, given := raw["windows"]; given {
		windows := []time.Duration{}
		for _, item := range ListOf(value) {
			length, err := parseDuration(item)
			if err != nil {
				return fmt.Errorf("windows: %w", err)
			}
			windows = append(windows, length)
		}
		raw["windows"] = windows
	}
	return nil
}

func keepMatchTexts(raw, withOrigins map[string]any) {
	keepMatchText(field(raw, "prefill"), field(withOrigins, "prefill"))
	origins := ListOf(withOrigins["policies"])
	for i, item := range ListOf(raw["policies"]) {
		if i < len(origins) {
			keepMatchText(field(item, "match"), field(origins[i], "match"))
		}
	}
}

// keepMatchText gives each match value that came from ${...} its own text back: 007 is not 7.
func keepMatchText(values, withOrigins map[string]any) {
	for name := range values {
		list := ListOf(values[name])
		for j, text := range ListOf(withOrigins[name]) {
			expanded, isExpanded := text.(xconfmap.ExpandedValue)
			if _, isList := expanded.Value.([]any); isExpanded && !isList && j < len(list) && expanded.Original != "" {
				list[j] = expanded.Original
			}
		}
		values[name] = list
	}
}

func decodePrefill(raw any) (map[string][]string, error) {
	if raw == nil {
		return nil, errNoValue
	}
	return decodeMap(raw, "llm-d.ai/role: prefill", decodeMatchValues)
}

func field(raw any, key string) map[string]any {
	fields, _ := raw.(map[string]any)
	value, _ := fields[key].(map[string]any)
	return value
}

// ListOf takes one value as a list of one. It never splits at commas.
func ListOf(raw any) []any {
	if list, isList := raw.([]any); isList || raw == nil {
		return list
	}
	return []any{raw}
}

func decodeText(raw any) (string, error) {
	text, isText := raw.(string)
	switch {
	case raw == nil:
		return "", errNoValue
	case !isText:
		return "", errors.New("give a string, in quotes if need be")
	default:
		return text, nil
	}
}

func decodeConditions(raw any) (conditions []string, err error) {
	if raw == nil {
		return nil, errNoValue
	}
	for _, item := range ListOf(raw) {
		text, isText := item.(string)
		if !isText {
			return nil, errors.New("write each condition as a string in single quotes")
		}
		conditions = append(conditions, text)
	}
	return conditions, nil
}

func decodeMap[V any](raw any, example string, decode func(any) (V, error)) (map[string]V, error) {
	fields, isMap := raw.(map[string]any)
	if !isMap && raw != nil {
		return nil, fmt.Errorf("give a map, such as {%s}", example)
	}
	decoded := make(map[string]V, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var err error
		if decoded[key], err = decode(fields[key]); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	return decoded, nil
}
