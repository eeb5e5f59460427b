package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Digest identifies the policy's content. It equals Stormlog's digest of the same document.
func (p *Policy) Digest() string {
	sum := sha256.Sum256([]byte(p.Canonical()))
	return hex.EncodeToString(sum[:])
}

// Canonical returns the full document with sorted keys and no spaces.
func (p *Policy) Canonical() string {
	criteria := make([]string, len(p.Criteria))
	for i, c := range p.Criteria {
		boundary, metric, _ := strings.Cut(c.Key.String(), ".")
		target := ""
		if c.Target != 0 {
			target = `"attainment_target":` + canonicalNumber(c.Target) + ","
		}
		criteria[i] = fmt.Sprintf(`{%s"boundary":%q,"max_ms":%s,"metric":%q%s%s}`, target, boundary, canonicalNumber(c.MaxMS), metric,
			canonicalAllowance("per_input_token_ms", c.PerInputTokenMS), canonicalAllowance("per_output_token_ms", c.PerOutputTokenMS))
	}
	target := "null"
	if p.Target != 0 {
		target = canonicalNumber(p.Target)
	}
	interval := fmt.Sprintf(`{"kind":%q}`, measuredWindow)
	if p.SlidingSeconds != 0 {
		interval = fmt.Sprintf(`{"kind":%q,"seconds":%s}`, sliding, canonicalNumber(p.SlidingSeconds))
	}
	return fmt.Sprintf(`{"attainment_target":%s,"criteria":[%s],"format":%q,"interval":%s,"name":%q,"population":%q,"unknown_policy":%q,"version":1}`,
		target, strings.Join(criteria, ","), Format, interval, p.Name, Population, unknownPolicy)
}

// canonicalAllowance is empty for none, so that such a policy keeps Stormlog's digest.
func canonicalAllowance(key string, ms float64) string {
	if ms == 0 {
		return ""
	}
	return fmt.Sprintf(",%q:%s", key, canonicalNumber(ms))
}

// canonicalNumber prints whole numbers in full, and others as Python's repr does.
func canonicalNumber(v float64) string {
	switch {
	case v == math.Trunc(v):
		return strconv.FormatFloat(v, 'f', 0, 64)
	case v < 1e-4:
		return strconv.FormatFloat(v, 'e', -1, 64)
	default:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
}
