package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// FlagsName is the name of a policy that was given as flags.
const FlagsName = "cli"

// ParseFlags reads criteria written as KEY:MS, with +MS/in or +MS/out for an allowance for each token. A key with no boundary is a client one.
func ParseFlags(flags []string) (*Policy, error) {
	criteria := make([]Criterion, len(flags))
	for i, flag := range flags {
		var err error
		if criteria[i], err = parseFlag(flag); err != nil {
			return nil, fmt.Errorf("%q: %w", flag, err)
		}
	}
	return New(FlagsName, criteria, 0)
}

func parseFlag(flag string) (Criterion, error) {
	name, limit, found := strings.Cut(flag, ":")
	if !found || name == "" {
		return Criterion{}, errors.New("write KEY:MS, such as server.ttft:500")
	}
	if !strings.Contains(name, ".") {
		name = "client." + name
	}
	key, err := ParseKey(name)
	if err != nil {
		return Criterion{}, err
	}
	c := Criterion{Key: key}
	for unit, allowance := range map[string]*float64{"in": &c.PerInputTokenMS, "out": &c.PerOutputTokenMS} {
		pattern := regexp.MustCompile(`\+([\d.]+(?:e-?\d+)?)/` + unit + `(\+|$)`)
		if found := pattern.FindStringSubmatch(limit); found != nil {
			if *allowance, err = strconv.ParseFloat(found[1], 64); err == nil {
				limit = strings.Replace(limit, found[0], found[2], 1)
			}
		}
	}
	if c.MaxMS, err = strconv.ParseFloat(strings.TrimSpace(limit), 64); err != nil {
		return Criterion{}, fmt.Errorf("write the limit as a number of milliseconds with no unit, such as %[1]s:500, or with allowances for each token, such as %[1]s:500+0.15/in+40/out", key)
	}
	return c, cmp.Or(CheckLimit(c.MaxMS), c.CheckAllowances())
}
