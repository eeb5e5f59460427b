// Package collectorconfig finds the slo components in a Collector's configuration file. It is apart from config so that
// only sloctl links the confmap providers.
package collectorconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// Collector is what a Collector's configuration says of its slo processors and connectors.
type Collector struct {
	// Config is that of the first one in use, with the sources of them all, and Policies are those of them all.
	Config   *config.Config
	Policies []config.CompiledPolicy
	// Uses has an entry for each policy's name.
	Uses map[string]Use
	// ReceivesMetrics tells that a metrics pipeline leads to one of them.
	ReceivesMetrics bool
}

// Use is how a policy is counted.
type Use struct {
	// Dimensions are those of the first component that has the policy.
	Dimensions []string
	// TakesRequests tells that spans or log records reach the policy, and not only metrics.
	TakesRequests bool
	// TakesEngines tells that engine metrics can, and TakesGateways that a gateway's can.
	TakesEngines, TakesGateways bool
	// EmitsMetrics tells that its counts go into a metrics pipeline.
	EmitsMetrics bool
}

// Read reads and merges a Collector's configuration files as the Collector would.
func Read(ctx context.Context, paths ...string) (*Collector, error) {
	conf, err := resolve(ctx, paths)
	if err != nil {
		return nil, err
	}
	keys, wirings := componentKeys(conf)
	c := &Collector{Uses: map[string]Use{}}
	var readings []*config.Config
	for _, key := range keys {
		cfg, found, err := readComponent(conf, key)
		if err == nil {
			readings = setReading(found, cfg, readings)
			c.Policies, err = mergePolicies(c.Policies, found, key)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		c.ReceivesMetrics = c.ReceivesMetrics || wirings[key].takesMetrics
		for _, cp := range found {
			use, known := c.Uses[cp.Name]
			if !known {
				use.Dimensions = cfg.Dimensions
			}
			use.TakesRequests = use.TakesRequests || wirings[key].takesRequests
			use.EmitsMetrics = use.EmitsMetrics || wirings[key].emitsMetrics
			use.TakesEngines = use.TakesEngines || cp.TakesEngines()
			use.TakesGateways = use.TakesGateways || cp.TakesGateways()
			c.Uses[cp.Name] = use
		}
	}
	if len(readings) == 0 {
		return nil, errors.New("there is no slo processor or connector in it")
	}
	c.Config = pooledReading(readings)
	if len(readings) == 1 {
		for i := range c.Policies {
			c.Policies[i].Reading = nil
		}
	}
	return c, nil
}

// setReading gives the policies their component's way of reading requests, and returns the distinct ways so far.
func setReading(policies []config.CompiledPolicy, cfg *config.Config, readings []*config.Config) []*config.Config {
	at := slices.IndexFunc(readings, func(other *config.Config) bool { return reflect.DeepEqual(config.WithReading(other, cfg), other) })
	if at < 0 {
		at = len(readings)
		readings = append(readings, cfg)
	}
	for i := range policies {
		policies[i].Reading = readings[at]
	}
	return readings
}

// pooledReading adds to the first component's settings what only a later one declares, since scrapes are read once for all.
func pooledReading(readings []*config.Config) *config.Config {
	pooled := *readings[0]
	pooled.Sources = slices.Clone(pooled.Sources)
	for _, reading := range readings[1:] {
		for _, d := range reading.Sources {
			isNew := !slices.ContainsFunc(pooled.Sources, func(other source.Declaration) bool { return other.Name == d.Name })
			if isNew && len(pooled.Sources) < source.MaxDeclared {
				pooled.Sources = append(pooled.Sources, d)
			}
		}
		if len(pooled.Prefill) == 0 {
			pooled.Prefill = reading.Prefill
		}
	}
	return &pooled
}

func readComponent(conf *confmap.Conf, key string) (*config.Config, []config.CompiledPolicy, error) {
	section, err := conf.Sub(key)
	if err != nil {
		return nil, nil, err
	}
	cfg := config.Default()
	if err := cmp.Or(cfg.Unmarshal(section), cfg.Validate()); err != nil {
		return nil, nil, err
	}
	compiled, err := config.Compile(cfg, zap.NewNop())
	return cfg, compiled, err
}

// mergePolicies takes a policy that two components share once, or once for each way of choosing its requests.
func mergePolicies(compiled, more []config.CompiledPolicy, component string) ([]config.CompiledPolicy, error) {
	for _, cp := range more {
		switch i := slices.IndexFunc(compiled, func(r config.CompiledPolicy) bool { return r.Name == cp.Name }); {
		case i < 0:
			compiled = append(compiled, cp)
		case compiled[i].Digest() != cp.Digest():
			return nil, fmt.Errorf("policy %q differs from another component's of that name: rename one", cp.Name)
		case !slices.ContainsFunc(compiled, func(r config.CompiledPolicy) bool { return r.Name == cp.Name && r.Selection == cp.Selection }):
			cp.Component = component
			compiled = append(compiled, cp)
		}
	}
	return compiled, nil
}
