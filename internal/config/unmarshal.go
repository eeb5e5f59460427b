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
	for _, key := range []string{"windows", "dimensions"} {
		if value, given := raw[key]; given && value == nil {
			return fmt.Errorf("%s: %w, or write [] for none", key, errNoValue)
		}
	}
	// confmap would read these as false.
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
	for _, path := range []string{"lateness", "flush_interval", "zero_hold", "stall_after", "retire_after", "dedupe.horizon", "join.timeout"} {
		parent, key := raw, path
		if section, rest, nested := strings.Cut(path, "."); nested {
			parent, _ = raw[section].(map[string]any)
			key = rest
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
	withOrigins := xconfmap.ToStringMapRaw(conf)
	if prefill, given := raw["prefill"]; given {
		keepMatchText(field(raw, "prefill"), field(withOrigins, "prefill"))
		var err error
		if c.Prefill, err = decodePrefill(prefill); err != nil {
			return fmt.Errorf("prefill: %w", err)
		}
		delete(raw, "prefill")
	}
	origins := ListOf(withOrigins["policies"])
	for i, item := range ListOf(raw["policies"]) {
		if i < len(origins) {
			keepMatchText(field(item, "match"), field(origins[i], "match"))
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

func decodePolicies(raw any) ([]Policy, error) {
	items, isList := raw.([]any)
	if !isList && raw != nil {
		return nil, errors.New(`policies: give a list, in which each policy starts with "- name:" or "- file:"`)
	}
	var policies []Policy
	for i, item := range items {
		fields, isMap := item.(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("policies[%d]: give a name and criteria, or a file", i)
		}
		var p Policy
		p.Name, _ = fields["name"].(string)
		p.File, _ = fields["file"].(string)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if err := p.decodeField(key, fields[key]); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", p.describe(i), key, err)
			}
		}
		policies = append(policies, p)
	}
	return policies, nil
}

func (p *Policy) decodeField(key string, raw any) (err error) {
	if raw == nil {
		return errNoValue
	}
	switch key {
	case "name", "file":
		_, err = decodeText(raw)
	case "attainment_target":
		p.AttainmentTarget, err = decodeTarget(raw)
	case "criteria":
		p.Criteria, err = decodeMap(raw, "server.ttft: 500ms", decodeCriterion)
	case "match":
		p.Match, err = decodeMap(raw, "tier: [batch, bulk]", decodeMatchValues)
	case "conditions":
		p.Conditions, err = decodeConditions(raw)
	default:
		return errors.New("unknown key: the keys are name, criteria, attainment_target, file, match and conditions")
	}
	return err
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

func decodeCriterion(raw any) (c Criterion, err error) {
	fields, isMap := raw.(map[string]any)
	if !isMap {
		return decodeLimit(raw)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{"max", "attainment_target", "per_input_token", "per_output_token"}, key) {
			return c, fmt.Errorf("unknown key %q: write {max: 500ms, attainment_target: 0.99}, and any of per_input_token and per_output_token", key)
		}
	}
	if c, err = decodeLimit(fields["max"]); err != nil {
		return c, fmt.Errorf("max: %w", err)
	}
	for key, allowance := range map[string]*time.Duration{"per_input_token": &c.PerInputToken, "per_output_token": &c.PerOutputToken} {
		if value, given := fields[key]; given {
			if *allowance, err = parseDuration(value); err != nil {
				return c, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	if target, given := fields["attainment_target"]; given {
		if c.AttainmentTarget, err = decodeTarget(target); err != nil {
			return c, fmt.Errorf("attainment_target: %w", err)
		}
	}
	return c, nil
}

func decodeLimit(raw any) (Criterion, error) {
	limit, err := parseDuration(raw)
	return Criterion{Max: limit, inMinutes: wholeMinutes.MatchString(fmt.Sprint(raw))}, err
}

func decodeTarget(raw any) (*float64, error) {
	switch number := raw.(type) {
	case nil:
		return nil, errNoValue
	case float64:
		return &number, nil
	case int:
		return new(float64(number)), nil
	default:
		return nil, fmt.Errorf("%q is not a number: write a share without quotes, such as 0.99", fmt.Sprint(raw))
	}
}

func decodeMatchValues(raw any) ([]string, error) {
	var values []string
	for _, item := range ListOf(raw) {
		switch item.(type) {
		case string, bool, int, int64, uint64:
			values = append(values, fmt.Sprint(item))
		case float64:
			return nil, fmt.Errorf("put %v in quotes: values compare as text, and YAML reads 1.10 as 1.1", item)
		default:
			return nil, errors.New("give a value or a list of values, in quotes if need be")
		}
	}
	return values, nil
}
