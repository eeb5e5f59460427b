package sloctl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

// policyFlags are the flags of eval that say how to judge.
type policyFlags struct {
	slo, goodput, files, by []string
	prefill                 []string
	config                  string
	target                  float64
	ignoreStopped           bool
	noDeriveTPOT            bool
}

func (f *policyFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.slo, "slo", nil, "a limit in milliseconds as `KEY:MS`, such as server.ttft:500, or server.ttft:150+0.15/in to allow for each input token; repeat it for more; a key without server. or client. is a client criterion")
	flags.StringArrayVar(&f.goodput, "goodput", nil, "client `LIMITS` as vllm bench serve takes them: ttft:MS,tpot:MS,e2el:MS")
	flags.StringArrayVar(&f.files, "slo-file", nil, "a policy `FILE`, in the JSON format stormlog.infer.slo")
	flags.StringVar(&f.config, "config", "", "a Collector configuration `FILE`, for its policies and dimensions")
	flags.StringArrayVar(&f.by, "by", nil, "group by the attribute `NAME`; repeat it for more")
	flags.Float64Var(&f.target, "target", 0, "the `SHARE` of requests that must meet all the limits, such as 0.99, for a policy that has no target")
	flags.BoolVar(&f.noDeriveTPOT, "no-derive-tpot", false, "leave server.tpot unknown for single requests, as Stormlog does")
	f.declareCounting(cmd)
}

// declareCounting declares those that say what counts as a request.
func (f *policyFlags) declareCounting(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.prefill, "prefill", nil, "an attribute of the engines that only prefill, as `KEY=VALUE`; repeat it for more values or keys")
	flags.BoolVar(&f.ignoreStopped, "ignore-stopped", false, "leave clients that pressed a stop button out of both bounds, so that they cannot keep a gate from passing")
}

func loadCollector(cmd *cobra.Command, paths ...string) (*collectorconfig.Collector, error) {
	collector, err := collectorconfig.Read(cmd.Context(), paths...)
	if err != nil {
		return nil, &capture.Error{File: strings.Join(paths, ", "), Err: err}
	}
	for _, warning := range config.Warnings(collector.Config) {
		warner(cmd)(warning)
	}
	return collector, nil
}

func (f *policyFlags) options(cmd *cobra.Command) (o eval.Options, err error) {
	if err := policy.CheckTarget(f.target); err != nil && cmd.Flags().Changed("target") {
		return o, fmt.Errorf("--target: %w", err)
	}
	if err := config.CheckDimensions(f.by); err != nil {
		return o, fmt.Errorf("--by: %w", err)
	}
	o = eval.Options{Config: config.Default(), Target: f.target}
	o.Config.Dimensions = nil
	if f.config != "" {
		collector, err := loadCollector(cmd, f.config)
		if err != nil {
			return o, err
		}
		o.Config, o.Policies = collector.Config, collector.Policies
		o.Sources = slices.Repeat([]string{"config"}, len(o.Policies))
	}
	add := func(p *policy.Policy, source string) {
		o.Policies, o.Sources = append(o.Policies, config.CompiledPolicy{Policy: p}), append(o.Sources, source)
	}
	for _, path := range f.files {
		p, err := policy.Load(path)
		if err != nil {
			return o, exitError{exitInput, err}
		}
		if err := eval.RefuseSliding(p); err != nil {
			return o, fmt.Errorf("%s: %w", path, err)
		}
		add(p, "file")
	}
	if len(f.slo) > 0 {
		p, err := policy.ParseFlags(f.slo)
		if err != nil {
			return o, fmt.Errorf("--slo: %w", err)
		}
		add(p, "flags")
	}
	if len(f.goodput) > 0 {
		p, err := parseGoodput(f.goodput)
		if err != nil {
			return o, fmt.Errorf("--goodput: %w", err)
		}
		if len(f.slo) > 0 {
			p.Name = "goodput"
		}
		add(p, "flags")
	}
	return o, f.finish(&o, warner(cmd))
}

func (f *policyFlags) finish(o *eval.Options, warn func(string)) error {
	if len(o.Policies) > selector.MaxPolicies {
		return fmt.Errorf("give at most %d policies", selector.MaxPolicies)
	}
	for _, cp := range o.Policies {
		eval.SetTarget(cp.Policy, f.target, warn)
	}
	if len(f.by) > 0 {
		o.Config.Dimensions, o.Expected = f.by, f.by
	} else if !slices.Equal(o.Config.Dimensions, config.Default().Dimensions) {
		o.Expected = o.Config.Dimensions
	}
	prefill, err := parseMatch(f.prefill)
	if err != nil {
		return fmt.Errorf("--prefill: %w", err)
	}
	override := func(cfg *config.Config) {
		cfg.DeriveTPOT = cfg.DeriveTPOT && !f.noDeriveTPOT
		if len(prefill) > 0 {
			cfg.Prefill = prefill
		}
	}
	override(o.Config)
	for _, cp := range o.Policies {
		if cp.Reading != nil {
			override(cp.Reading)
		}
	}
	o.Config.IgnoreStopped = o.Config.IgnoreStopped || f.ignoreStopped
	return nil
}

func parseMatch(pairs []string) (selector.Match, error) {
	match := selector.Match{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if key == "" || value == "" {
			return nil, fmt.Errorf("%q is not KEY=VALUE, such as llm-d.ai/role=prefill", pair)
		}
		match[key] = append(match[key], value)
	}
	return match, config.CheckMatch(match)
}

var goodputKeys = map[string]policy.Key{"ttft": policy.ClientTTFT, "tpot": policy.ClientTPOT, "e2el": policy.ClientE2E}

func parseGoodput(values []string) (*policy.Policy, error) {
	var flags []string
	for item := range strings.FieldsFuncSeq(strings.Join(values, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, limit, _ := strings.Cut(item, ":")
		key, known := goodputKeys[name]
		if !known {
			return nil, errors.New("write ttft:MS, tpot:MS or e2el:MS, joined by commas")
		}
		flags = append(flags, key.String()+":"+limit)
	}
	return policy.ParseFlags(flags)
}
