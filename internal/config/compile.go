package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

// CompiledPolicy is a policy that is ready to use, with the requests that it applies to.
type CompiledPolicy struct {
	*policy.Policy
	Match      selector.Match
	Conditions selector.Conditions
	// Windows are the configured ones and the policy's own sliding interval.
	Windows []time.Duration
	// Component distinguishes a policy from an earlier component's of the same name; "" if there is none.
	Component string
	// Selection is the same for two policies only if their match and conditions choose the same requests.
	Selection string
	// Reading has the settings by which the policy's component reads requests, where components differ in them; otherwise it is nil.
	Reading *Config
}

// TakesEngines reports whether engine metrics count for the policy. Only spans can meet conditions.
func (cp CompiledPolicy) TakesEngines() bool { return cp.HasServerCriteria() && cp.Conditions == nil }

// TakesGateways reports the same of gateways' metrics.
func (cp CompiledPolicy) TakesGateways() bool { return cp.CountsClients() && cp.Conditions == nil }

// Compile reads the policy files and compiles every policy. It is no method, since Config is public.
func Compile(c *Config, logger *zap.Logger) ([]CompiledPolicy, error) {
	if len(c.Policies) == 0 {
		return nil, errors.New("policies: give at least one, such as {name: chat, criteria: {server.ttft: 500ms}}")
	}
	if len(c.Policies) > selector.MaxPolicies {
		return nil, fmt.Errorf("policies: %d are given, and the limit is %d", len(c.Policies), selector.MaxPolicies)
	}
	compiled := make([]CompiledPolicy, len(c.Policies))
	for i, p := range c.Policies {
		cp, err := c.compile(p, logger)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.describe(i), err)
		}
		if earlier := slices.IndexFunc(compiled[:i], func(other CompiledPolicy) bool { return other.Name == cp.Name }); earlier >= 0 {
			return nil, fmt.Errorf("%s: name: %q is repeated from policies[%d]: give each policy a name of its own", p.describe(i), cp.Name, earlier)
		}
		compiled[i] = cp
	}
	return compiled, nil
}

// Selector indexes the policies' matches, and adds their attributes to the schema.
func Selector(compiled []CompiledPolicy, schema *selector.Schema) *selector.Selector {
	matches := make([]selector.Match, len(compiled))
	for i, cp := range compiled {
		matches[i] = cp.Match
	}
	return selector.New(matches, schema)
}

// PrefillSelector does the same for the prefill setting. It returns nil if that is not set.
func PrefillSelector(c *Config, schema *selector.Schema) *selector.Selector {
	if len(c.Prefill) == 0 {
		return nil
	}
	return selector.New([]selector.Match{c.Prefill}, schema)
}

func (p *Policy) describe(index int) string { return describeItem("policies", index, p.Name) }

// describeItem names an item of a list in an error.
func describeItem(list string, index int, name string) string {
	if name == "" {
		return fmt.Sprintf("%s[%d]", list, index)
	}
	return fmt.Sprintf("%s[%d] (%q)", list, index, name)
}

func (c *Config) compile(p Policy, logger *zap.Logger) (cp CompiledPolicy, err error) {
	cp = CompiledPolicy{Match: p.Match, Windows: c.Windows, Selection: p.selection()}
	if cp.Policy, err = p.load(); err != nil {
		return cp, err
	}
	if err := CheckMatch(p.Match); err != nil {
		return cp, fmt.Errorf("match: %w", err)
	}
	if cp.Conditions, err = selector.ParseConditions(p.Conditions, component.TelemetrySettings{Logger: logger}); err != nil {
		return cp, fmt.Errorf(`conditions: write OTTL such as 'span.attributes["tier"] == "gold"': %w`, err)
	}
	if cp.SlidingSeconds != 0 {
		length := time.Duration(min(cp.SlidingSeconds, (2*maxWindow).Seconds()) * float64(time.Second))
		if err = c.checkWindow(length); err != nil {
			return cp, fmt.Errorf("%s: policy %q: interval: seconds: %v: %w", p.File, cp.Name, cp.SlidingSeconds, err)
		}
		if !slices.Contains(c.Windows, length) {
			cp.Windows = append(slices.Clone(c.Windows), length)
		}
	}
	return cp, nil
}

// CheckMatch refuses a match that nothing could meet.
func CheckMatch(match selector.Match) error {
	for _, name := range slices.Sorted(maps.Keys(match)) {
		if name == "" {
			return errors.New("remove the empty name")
		}
		if len(match[name]) == 0 {
			return fmt.Errorf("%s: give a value or a list of values", name)
		}
		if err := selector.CheckValues(name, match[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (p *Policy) load() (*policy.Policy, error) {
	if p.File == "" {
		return p.inline()
	}
	if p.Name != "" || len(p.Criteria) > 0 || p.AttainmentTarget != nil {
		return nil, fmt.Errorf("file: %s gives the name, criteria and attainment_target: remove them here, or remove file", p.File)
	}
	loaded, err := policy.Load(p.File)
	if err != nil {
		return nil, fmt.Errorf("file: %w", err)
	}
	return loaded, nil
}

func (p *Policy) inline() (*policy.Policy, error) {
	var criteria []policy.Criterion
	for _, name := range slices.Sorted(maps.Keys(p.Criteria)) {
		key, err := policy.ParseKey(name)
		if err != nil {
			return nil, fmt.Errorf("criteria: %w", err)
		}
		given := p.Criteria[name]
		c := policy.Criterion{Key: key, MaxMS: millis(given.Max), PerInputTokenMS: millis(given.PerInputToken), PerOutputTokenMS: millis(given.PerOutputToken)}
		if err = cmp.Or(policy.CheckLimit(c.MaxMS), c.CheckAllowances()); err == nil {
			c.Target, err = checkedTarget(given.AttainmentTarget)
		}
		if err != nil {
			return nil, fmt.Errorf("criteria: %s: %w", name, err)
		}
		criteria = append(criteria, c)
	}
	target, err := checkedTarget(p.AttainmentTarget)
	if err != nil {
		return nil, err
	}
	return policy.New(p.Name, criteria, target)
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func checkedTarget(target *float64) (float64, error) {
	if target == nil {
		return 0, nil
	}
	if err := policy.CheckTarget(*target); err != nil {
		return 0, fmt.Errorf("attainment_target: %w", err)
	}
	return *target, nil
}

// selection writes match and conditions in a form that their order does not change.
func (p *Policy) selection() string {
	text := fmt.Appendf(nil, "%q", slices.Compact(slices.Sorted(slices.Values(p.Conditions))))
	for _, name := range slices.Sorted(maps.Keys(p.Match)) {
		text = fmt.Appendf(text, " %q=%q", name, slices.Compact(slices.Sorted(slices.Values(p.Match[name]))))
	}
	return string(text)
}
