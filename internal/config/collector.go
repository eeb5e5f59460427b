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

// FromCollector reads a Collector's configuration file as the Collector would.
// It returns the settings of the first slo processor or connector in use, and the rules of them all.
func FromCollector(ctx context.Context, path string) (first *Config, rules []Rule, err error) {
	if _, err := os.Stat(path); err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"file:" + path}, DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{fileprovider.NewFactory(), envprovider.NewFactory(), yamlprovider.NewFactory()},
	})
	if err != nil {
		return nil, nil, err
	}
	conf, err := resolver.Resolve(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, key := range componentKeys(conf) {
		cfg, found, err := readComponent(conf, key)
		if err == nil {
			rules, err = mergeRules(rules, found)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", key, err)
		}
		first = cmp.Or(first, cfg)
	}
	if first == nil {
		return nil, nil, errors.New("there is no slo processor or connector in it")
	}
	return first, rules, nil
}

// componentKeys lists the slo components that a pipeline uses, or all if none does.
func componentKeys(conf *confmap.Conf) []string {
	var all, used []string
	pipelines, _ := conf.Get("service::pipelines").(map[string]any)
	for _, kind := range [][2]string{{"processors", "processors"}, {"connectors", "exporters"}} {
		components, _ := conf.Get(kind[0]).(map[string]any)
		for _, id := range slices.Sorted(maps.Keys(components)) {
			if id != "slo" && !strings.HasPrefix(id, "slo/") {
				continue
			}
			all = append(all, kind[0]+confmap.KeyDelimiter+id)
			if slices.ContainsFunc(slices.Collect(maps.Values(pipelines)), func(raw any) bool {
				pipeline, _ := raw.(map[string]any)
				return slices.ContainsFunc(listOf(pipeline[kind[1]]), func(item any) bool { return fmt.Sprint(item) == id })
			}) {
				used = append(used, all[len(all)-1])
			}
		}
	}
	if len(used) > 0 {
		return used
	}
	return all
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
	rules, err := cfg.Rules(zap.NewNop())
	return cfg, rules, err
}

// mergeRules takes a policy that two components share once.
func mergeRules(rules, more []Rule) ([]Rule, error) {
	for _, rule := range more {
		switch i := slices.IndexFunc(rules, func(r Rule) bool { return r.Name == rule.Name }); {
		case i < 0:
			rules = append(rules, rule)
		case rules[i].Digest() != rule.Digest():
			return nil, fmt.Errorf("policy %q differs from another component's of that name: rename one", rule.Name)
		}
	}
	return rules, nil
}
