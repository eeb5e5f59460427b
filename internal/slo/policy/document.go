package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The fixed values of a version 1 document.
const (
	Format     = "stormlog.infer.slo"
	Population = "offered"

	unknownPolicy  = "bounds"
	measuredWindow = "measured_window"
	sliding        = "sliding"
)

// Parse reads a stormlog.infer.slo v1 document.
func Parse(data []byte) (*Policy, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	var raw json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
		}
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	document, err := decodeObject(raw)
	if err != nil {
		return nil, fmt.Errorf("document: %w", err)
	}
	if err = checkFixedKeys(document); err != nil {
		return nil, err
	}
	name, err := document.text("name")
	if err != nil {
		return nil, err
	}
	p, err := parseBody(name, document)
	if err != nil {
		return nil, fmt.Errorf("policy %q: %w", name, err)
	}
	return p, nil
}

func checkFixedKeys(document object) error {
	if err := document.require("format", Format); err != nil {
		return err
	}
	if version, err := document.number("version", CheckLimit); err != nil || version != 1 {
		return errors.New("version: must be the number 1")
	}
	return document.allowOnly("format", "version", "name", "criteria", "attainment_target", "population", "unknown_policy", "interval")
}

func parseBody(name string, document object) (*Policy, error) {
	for _, fixed := range [][2]string{{"population", Population}, {"unknown_policy", unknownPolicy}} {
		if _, given := document[fixed[0]]; given {
			if err := document.require(fixed[0], fixed[1]); err != nil {
				return nil, err
			}
		}
	}
	var items []json.RawMessage
	if json.Unmarshal(document["criteria"], &items) != nil {
		return nil, errors.New(`criteria: give a list, such as [{"boundary": "server", "metric": "ttft", "max_ms": 500}]`)
	}
	criteria := make([]Criterion, len(items))
	for i, item := range items {
		var err error
		if criteria[i], err = parseCriterion(item); err != nil {
			return nil, fmt.Errorf("criteria[%d]: %w", i, err)
		}
	}
	target, err := parseTarget(document)
	if err != nil {
		return nil, err
	}
	p, err := New(name, criteria, target)
	if err != nil {
		return nil, err
	}
	if interval, given := document["interval"]; given {
		if p.SlidingSeconds, err = parseInterval(interval); err != nil {
			return nil, fmt.Errorf("interval: %w", err)
		}
	}
	return p, nil
}

func parseCriterion(raw json.RawMessage) (c Criterion, err error) {
	fields, err := decodeObject(raw)
	if err != nil {
		return c, err
	}
	if err = fields.allowOnly("metric", "boundary", "max_ms", "attainment_target"); err != nil {
		return c, err
	}
	boundary, boundaryErr := fields.text("boundary")
	metric, metricErr := fields.text("metric")
	if err = errors.Join(boundaryErr, metricErr); err != nil {
		return c, err
	}
	if c.Key, err = ParseKey(boundary + "." + metric); err != nil {
		return c, err
	}
	if c.MaxMS, err = fields.number("max_ms", CheckLimit); err == nil {
		c.Target, err = parseTarget(fields)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", c.Key, err)
	}
	return c, nil
}

func parseTarget(fields object) (float64, error) {
	if !fields.isSet("attainment_target") {
		return 0, nil
	}
	return fields.number("attainment_target", CheckTarget)
}

func parseInterval(raw json.RawMessage) (seconds float64, err error) {
	fields, err := decodeObject(raw)
	if err != nil {
		return 0, err
	}
	if err = fields.allowOnly("kind", "seconds"); err != nil {
		return 0, err
	}
	switch {
	case fields.require("kind", sliding) == nil:
		return fields.number("seconds", CheckLimit)
	case fields.require("kind", measuredWindow) != nil:
		return 0, fmt.Errorf("kind: must be %q or %q", measuredWindow, sliding)
	case fields.isSet("seconds"):
		return 0, fmt.Errorf("seconds: remove it, or set kind to %q", sliding)
	}
	return 0, nil
}
