package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.uber.org/zap"
)

// Collector is what a Collector's configuration says of its slo processors and connectors.
type Collector struct {
	// Config is that of the first one in use, and Rules are those of them all.
	Config *Config
	Rules  []Rule
	// Uses has an entry for each policy's name.
	Uses map[string]Use
}

// Use is how a policy is counted.
type Use struct {
	// Dimensions are those of the first component that has the policy.
	Dimensions []string
	// TakesRequests tells that spans or log records reach the policy, and not only metrics.
	TakesRequests bool
	// TakesEngines tells that engine metrics can.
	TakesEngines bool
}

// FromCollector reads a Collector's configuration file as the Collector would.
func FromCollector(ctx context.Context, path string) (*Collector, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, errors.Unwrap(err)
	}
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"file:" + path}, DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{fileprovider.NewFactory(), envprovider.NewFactory(), yamlprovider.NewFactory()},
	})
	if err != nil {
		return nil, err
	}
	conf, err := resolver.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	keys, takesRequests := componentKeys(conf)
	c := &Collector{Uses: map[string]Use{}}
	for _, key := range keys {
		cfg, found, err := readComponent(conf, key)
		if err == nil {
			c.Rules, err = mergeRules(c.Rules, found, key)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		c.Config = cmp.Or(c.Config, cfg)
		for _, rule := range found {
			use, known := c.Uses[rule.Name]
			if !known {
				use.Dimensions = cfg.Dimensions
			}
			use.TakesRequests = use.TakesRequests || takesRequests[key]
			use.TakesEngines = use.TakesEngines || rule.TakesEngines()
			c.Uses[rule.Name] = use
		}
	}
	if c.Config == nil {
		return nil, errors.New("there is no slo processor or connector in it")
	}
	return c, nil
}

// componentKeys lists the slo components that a pipeline uses, or all if none does.
func componentKeys(conf *confmap.Conf) (keys []string, takesRequests map[string]bool) {
	var all []string
	pipelines, _ := conf.Get("service::pipelines").(map[string]any)
	takesRequests = map[string]bool{}
	for _, kind := range [][2]string{{"processors", "processors"}, {"connectors", "exporters"}} {
		components, _ := conf.Get(kind[0]).(map[string]any)
		for _, id := range slices.Sorted(maps.Keys(components)) {
			if id != "slo" && !strings.HasPrefix(id, "slo/") {
				continue
			}
			key := kind[0] + confmap.KeyDelimiter + id
			all = append(all, key)
			for name, raw := range pipelines {
				pipeline, _ := raw.(map[string]any)
				if slices.ContainsFunc(listOf(pipeline[kind[1]]), func(item any) bool { return fmt.Sprint(item) == id }) {
					keys, takesRequests[key] = append(keys, key), takesRequests[key] || !strings.HasPrefix(name, "metrics")
				}
			}
		}
	}
	if len(keys) == 0 {
		for _, key := range all {
			takesRequests[key] = true
		}
		return all, takesRequests
	}
	return slices.Compact(keys), takesRequests
}

func readComponent(conf *confmap.Conf, key string) (*Config, []Rule, error) {
	section, err := conf.Sub(key)
	if err != nil {
		return nil, nil, err
	}
	cfg := Default()
	if err := cmp.Or(cfg.Unmarshal(section), cfg.Validate()); err != nil {
		return nil, nil, err
	}
	rules, err := Compile(cfg, zap.NewNop())
	return cfg, rules, err
}

// mergeRules takes a policy that two components share once, or once for each way of choosing its requests.
func mergeRules(rules, more []Rule, component string) ([]Rule, error) {
	for _, rule := range more {
		switch i := slices.IndexFunc(rules, func(r Rule) bool { return r.Name == rule.Name }); {
		case i < 0:
			rules = append(rules, rule)
		case rules[i].Digest() != rule.Digest():
			return nil, fmt.Errorf("policy %q differs from another component's of that name: rename one", rule.Name)
		case !slices.ContainsFunc(rules, rule.choosesLike):
			rule.Component = component
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

func (r Rule) choosesLike(other Rule) bool {
	return r.Name == other.Name && maps.EqualFunc(r.Match, other.Match, slices.Equal) && slices.Equal(r.conditionTexts, other.conditionTexts)
}
