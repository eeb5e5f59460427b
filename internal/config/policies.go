package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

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
