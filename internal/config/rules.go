package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-slo/otelcol-slo/internal/label"

	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/match"
	"github.com/otelcol-slo/otelcol-slo/internal/policy"
)

// Rule is a policy that is ready to use, with the requests that it applies to.
type Rule struct {
	*policy.Policy
	Match      match.Values
	Conditions match.Conditions
	// Windows are the configured ones and the policy's own sliding interval.
	Windows []time.Duration
	// Component tells a rule from an earlier component's of the same name; "" if there is none.
	Component string

	conditionTexts []string
}

// TakesEngines tells whether engine metrics count for the rule. Only spans can meet conditions.
func (r Rule) TakesEngines() bool { return r.HasServerCriteria() && r.Conditions == nil }

// Compile reads the policy files and compiles every policy. It is no method, since Config is public.
func Compile(c *Config, logger *zap.Logger) ([]Rule, error) {
	if len(c.Policies) == 0 {
		return nil, errors.New("policies: give at least one, such as {name: chat, criteria: {server.ttft: 500ms}}")
	}
	if len(c.Policies) > match.MaxPolicies {
		return nil, fmt.Errorf("policies: %d are given, and the limit is %d", len(c.Policies), match.MaxPolicies)
	}
	rules := make([]Rule, len(c.Policies))
	for i, p := range c.Policies {
		rule, err := c.compile(p, logger)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.describe(i), err)
		}
		if earlier := slices.IndexFunc(rules[:i], func(r Rule) bool { return r.Name == rule.Name }); earlier >= 0 {
			return nil, fmt.Errorf("%s: name: %q is repeated from policies[%d]: give each policy a name of its own", p.describe(i), rule.Name, earlier)
		}
		rules[i] = rule
	}
	return rules, nil
}

// Selector indexes the rules' matches, and adds their attributes to the schema.
func Selector(rules []Rule, schema *label.Schema) *match.Selector {
	matches := make([]match.Values, len(rules))
	for i, rule := range rules {
		matches[i] = rule.Match
	}
	return match.NewSelector(matches, schema)
}

// describe names a policy in an error.
func (p *Policy) describe(index int) string {
	if p.Name == "" {
		return fmt.Sprintf("policies[%d]", index)
	}
	return fmt.Sprintf("policies[%d] (%q)", index, p.Name)
}

func (c *Config) compile(p Policy, logger *zap.Logger) (rule Rule, err error) {
	rule = Rule{Match: p.Match, Windows: c.Windows, conditionTexts: p.Conditions}
	if rule.Policy, err = p.load(); err != nil {
		return rule, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Match)) {
		if name == "" {
			return rule, errors.New("match: remove the empty name")
		}
		if len(p.Match[name]) == 0 {
			return rule, fmt.Errorf("match: %s: give a value or a list of values", name)
		}
	}
	if rule.Conditions, err = match.ParseConditions(p.Conditions, component.TelemetrySettings{Logger: logger}); err != nil {
		return rule, fmt.Errorf(`conditions: write OTTL such as 'span.attributes["tier"] == "gold"': %w`, err)
	}
	if rule.SlidingSeconds != 0 {
		length := time.Duration(min(rule.SlidingSeconds, (2*maxWindow).Seconds()) * float64(time.Second))
		if err = c.checkWindow(length); err != nil {
			return rule, fmt.Errorf("%s: policy %q: interval: seconds: %v: %w", p.File, rule.Name, rule.SlidingSeconds, err)
		}
		if !slices.Contains(c.Windows, length) {
			rule.Windows = append(slices.Clone(c.Windows), length)
		}
	}
	return rule, nil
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
		c := policy.Criterion{Key: key, MaxMS: float64(p.Criteria[name].Max) / float64(time.Millisecond)}
		if err = policy.CheckLimit(c.MaxMS); err == nil {
			c.Target, err = checkedTarget(p.Criteria[name].AttainmentTarget)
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

func checkedTarget(target *float64) (float64, error) {
	if target == nil {
		return 0, nil
	}
	if err := policy.CheckTarget(*target); err != nil {
		return 0, fmt.Errorf("attainment_target: %w", err)
	}
	return *target, nil
}
