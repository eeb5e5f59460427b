// Package policy parses, validates and digests latency policies.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// Criterion is a limit on one latency.
type Criterion struct {
	Key   Key
	MaxMS float64
	// A request's limit is MaxMS plus each of these allowances times its tokens.
	PerInputTokenMS, PerOutputTokenMS float64
	// Target is the share of requests that must pass this criterion alone; 0 for none.
	Target float64
}

// Scales reports whether the limit grows with the request.
func (c *Criterion) Scales() bool { return c.PerInputTokenMS != 0 || c.PerOutputTokenMS != 0 }

// CheckAllowances refuses one that is negative or not finite, and any on a time per token.
func (c *Criterion) CheckAllowances() error {
	for _, ms := range []float64{c.PerInputTokenMS, c.PerOutputTokenMS} {
		if ms != 0 && CheckLimit(ms) != nil {
			return errors.New("an allowance for each token must be a finite number of 0 or more")
		}
	}
	if c.Scales() && (c.Key == ServerTPOT || c.Key == ClientTPOT || c.Key == ServerITL) {
		return errors.New("this is a time per token already: remove the allowance, or put it on ttft or e2e")
	}
	return nil
}

// Policy is a named set of criteria that a request must meet together.
type Policy struct {
	Name string
	// Criteria are sorted by key.
	Criteria []Criterion
	// Target is the share of requests that must meet every criterion; 0 for none.
	Target float64
	// SlidingSeconds is the length of a sliding interval; 0 for a measured window.
	SlidingSeconds float64
}

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

// New checks the name and the set of criteria, and sorts them. Limits and
// targets have been through CheckLimit and CheckTarget.
func New(name string, criteria []Criterion, target float64) (*Policy, error) {
	if !namePattern.MatchString(name) {
		return nil, fmt.Errorf("name %q: start with a lowercase letter, and use at most 64 lowercase letters, digits and underscores", name)
	}
	if len(criteria) == 0 {
		return nil, errors.New("criteria: give at least one, such as server.ttft")
	}
	sorted := slices.SortedFunc(slices.Values(criteria), func(a, b Criterion) int { return cmp.Compare(a.Key, b.Key) })
	for i := 1; i < len(sorted); i++ {
		if sorted[i].Key == sorted[i-1].Key {
			return nil, fmt.Errorf("criteria: %s is given twice: keep one", sorted[i].Key)
		}
	}
	return &Policy{Name: name, Criteria: sorted, Target: target}, nil
}

// CheckLimit refuses a limit that is not a positive, finite number.
func CheckLimit(ms float64) error {
	if ms > 0 && !math.IsInf(ms, 0) {
		return nil
	}
	return errors.New("a limit must be a finite number above 0")
}

// CheckTarget refuses a target outside (0, 1].
func CheckTarget(target float64) error {
	switch {
	case target > 0 && target <= 1:
		return nil
	case target > 1 && target <= 100:
		return fmt.Errorf("%v is not a share: for %v%%, write %s", target, target, strconv.FormatFloat(target/100, 'g', 12, 64))
	default:
		return fmt.Errorf("%v is not a share: write a number above 0 and at most 1, such as 0.99", target)
	}
}

// Keys returns the policy's criteria as a set.
func (p *Policy) Keys() KeySet {
	var keys KeySet
	for _, c := range p.Criteria {
		keys = keys.With(c.Key)
	}
	return keys
}

// CountsClients reports whether the policy counts client requests, and not the engine's.
func (p *Policy) CountsClients() bool { return p.Keys()&ClientKeys != 0 }

// HasServerCriteria reports whether the policy needs an engine's view of a request.
func (p *Policy) HasServerCriteria() bool { return p.Keys()&ServerKeys != 0 }
