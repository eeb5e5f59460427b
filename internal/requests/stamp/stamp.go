// Package stamp writes judgements onto spans and log records.
package stamp

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

const (
	policyName      = "slo.policy.name"
	policyDigest    = "slo.policy.digest"
	verdict         = "slo.verdict"
	outcome         = "slo.outcome"
	cause           = "slo.cause"
	failedCriteria  = "slo.criteria.failed"
	unknownCriteria = "slo.criteria.unknown"
	serviceSuccess  = "slo.service_success"
	furtherPrefix   = "slo.policies."
	furtherSuffix   = ".verdict"
)

type criterionNames struct{ outcome, limit, value, reason string }

// The texts that depend only on criteria are built once, not for each span.
var (
	keyLists    [1 << policy.NumKeys]string
	namesByKey  [policy.NumKeys]criterionNames
	fixedStamps = map[string]bool{}
)

func init() {
	for set := range keyLists {
		keyLists[set] = policy.KeySet(set).String()
	}
	names := []string{policyName, policyDigest, verdict, outcome, cause, failedCriteria, unknownCriteria, serviceSuccess}
	for key := range policy.NumKeys {
		prefix := "slo.criterion." + key.String()
		n := criterionNames{prefix + ".outcome", prefix + ".max_ms", prefix + ".value_ms", prefix + ".reason"}
		namesByKey[key] = n
		names = append(names, n.outcome, n.limit, n.value, n.reason)
	}
	for _, name := range names {
		fixedStamps[name] = true
	}
}

// Remove takes earlier stamps off an item. Other attributes under "slo." are the user's.
func Remove(attributes pcommon.Map) {
	attributes.RemoveIf(func(key string, _ pcommon.Value) bool {
		return fixedStamps[key] || (strings.HasPrefix(key, furtherPrefix) && strings.HasSuffix(key, furtherSuffix))
	})
}

// Stamper writes the judgements of one policy.
type Stamper struct {
	policy      *policy.Policy
	digest      string
	furtherName string
	full        bool
}

// New returns a stamper; full adds the detail of each criterion.
func New(p *policy.Policy, full bool) Stamper {
	return Stamper{policy: p, digest: p.Digest(), furtherName: furtherPrefix + p.Name + furtherSuffix, full: full}
}

// First stamps an item with the judgement of the first policy that applies to it.
func (s *Stamper) First(attributes pcommon.Map, o *judge.Observation, j *judge.Judgement) {
	attributes.EnsureCapacity(attributes.Len() + s.count(o, j))
	attributes.PutStr(policyName, s.policy.Name)
	attributes.PutStr(verdict, j.Verdict.String())
	if j.Failed != 0 {
		attributes.PutStr(failedCriteria, keyLists[j.Failed])
	}
	if j.Unknown != 0 {
		attributes.PutStr(unknownCriteria, s.listUnknown(o))
	}
	if j.Outcome == judge.Missed {
		attributes.PutStr(cause, j.Cause.String())
	}
	if o.Success != judge.Unverified {
		attributes.PutStr(outcome, j.Outcome.String())
	}
	if s.full {
		s.putDetail(attributes, o)
	}
}

// Further stamps an item with the verdict of a policy after the first.
func (s *Stamper) Further(attributes pcommon.Map, j *judge.Judgement) {
	attributes.PutStr(s.furtherName, j.Verdict.String())
}

// count is how many attributes First adds, so that the map grows at most once.
func (s *Stamper) count(o *judge.Observation, j *judge.Judgement) int {
	n := 2 + oneIf(j.Failed != 0) + oneIf(j.Unknown != 0) + oneIf(j.Outcome == judge.Missed) + oneIf(o.Success != judge.Unverified)
	if s.full {
		n += 2 + 3*len(s.policy.Criteria)
	}
	return n
}

func oneIf(added bool) int {
	if added {
		return 1
	}
	return 0
}

func (s *Stamper) putDetail(attributes pcommon.Map, o *judge.Observation) {
	attributes.PutStr(policyDigest, s.digest)
	attributes.PutStr(serviceSuccess, o.Success.String())
	for i := range s.policy.Criteria {
		c := &s.policy.Criteria[i]
		names, value := &namesByKey[c.Key], o.Values[c.Key]
		outcome, reason := judge.Criterion(c, o)
		limit, _ := judge.Limit(c, o)
		attributes.PutStr(names.outcome, outcome.String())
		attributes.PutDouble(names.limit, limit)
		if reason == judge.Measured {
			attributes.PutDouble(names.value, value.MS)
		} else {
			attributes.PutStr(names.reason, reason.String())
		}
	}
}

func (s *Stamper) listUnknown(o *judge.Observation) string {
	list := make([]byte, 0, 256)
	for i := range s.policy.Criteria {
		c := &s.policy.Criteria[i]
		if outcome, reason := judge.Criterion(c, o); outcome == judge.CriterionUnknown {
			list = append(append(list, ','), c.Key.String()...)
			list = append(append(list, '='), reason.String()...)
		}
	}
	return string(list[1:])
}
