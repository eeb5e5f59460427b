package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// object is one level of a JSON object. Decoding into a struct would ignore
// case and let a repeated key win; the format allows neither.
type object map[string]json.RawMessage

// decodeObject takes valid JSON.
func decodeObject(raw json.RawMessage) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, errors.New("must be a JSON object")
	}
	fields := object{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key := fmt.Sprint(token)
		if _, repeated := fields[key]; repeated {
			return nil, fmt.Errorf("key %q is given twice: keep one", key)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		fields[key] = value
	}
	return fields, nil
}

func (o object) allowOnly(keys ...string) error {
	var unknown []string
	for key := range o {
		if !slices.Contains(keys, key) {
			unknown = append(unknown, key)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return fmt.Errorf("unknown key %q: the keys are %s", slices.Min(unknown), strings.Join(keys, ", "))
}

func (o object) isSet(key string) bool {
	raw, found := o[key]
	return found && string(raw) != "null"
}

func (o object) text(key string) (string, error) {
	var text string
	if !o.isSet(key) || json.Unmarshal(o[key], &text) != nil {
		return "", fmt.Errorf("%s: give a string", key)
	}
	return text, nil
}

func (o object) number(key string, check func(float64) error) (float64, error) {
	number, err := strconv.ParseFloat(string(o[key]), 64)
	if err != nil {
		return 0, fmt.Errorf("%s: give a finite number, without quotes", key)
	}
	if err := check(number); err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	return number, nil
}

// require refuses any value of key but want.
func (o object) require(key, want string) error {
	if got, err := o.text(key); err != nil || got != want {
		return fmt.Errorf("%s: must be %q", key, want)
	}
	return nil
}
