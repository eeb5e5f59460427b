package policy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// FlagsName is the name of a policy that was given as flags.
const FlagsName = "cli"

// ParseFlags reads criteria written as KEY:MS. A key with no boundary is a client one.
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
	ms, err := strconv.ParseFloat(strings.TrimSpace(limit), 64)
	if err != nil {
		return Criterion{}, fmt.Errorf("write the limit as a number of milliseconds with no unit, such as %s:500", key)
	}
	return Criterion{Key: key, MaxMS: ms}, CheckLimit(ms)
}
