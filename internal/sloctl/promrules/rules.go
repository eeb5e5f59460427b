package promrules

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// DefaultRunbook is where the project publishes docs/runbook.md.
const DefaultRunbook = "https://github.com/otelcol-slo/otelcol-slo/blob/main/docs/runbook.md"

// Options are all that the rules depend on.
type Options struct {
	// Dimensions are those of every component, as attribute names. They appear only in lists of labels.
	Dimensions []string
	// MinRequests is how many requests an alert's window must hold. It appears only as a number.
	MinRequests     uint
	PageOnAbandoned bool
	NoAcute         bool
	// Traced tells that spans should reach every policy, so that having none is a fault.
	Traced bool
	// IgnoreStopped is the Collector's ignore_stopped.
	IgnoreStopped bool
	// Runbook is the address of a page that has a section for each alert.
	Runbook string
}

// Rule is a recording rule or an alert.
type Rule struct {
	Record      string            `yaml:"record,omitempty"`
	Alert       string            `yaml:"alert,omitempty"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:"for,omitempty"`
	Labels      map[string]string `yaml:"labels,omitempty"`
	Annotations map[string]string `yaml:"annotations,omitempty"`
}

// Group is rules that are evaluated in order.
type Group struct {
	Name     string `yaml:"name"`
	Interval string `yaml:"interval,omitempty"`
	Rules    []Rule `yaml:"rules"`
}

// Groups returns all the rules.
func Groups(o Options) ([]Group, error) {
	labels, err := dimensionLabels(o.Dimensions)
	if err != nil {
		return nil, err
	}
	groups := slices.Concat(
		[]Group{targets(), o.health()},
		o.burnGroups(),
		[]Group{outageCost(), budget(), spanFigures(), o.offeredFigures(), o.evidence()})
	for _, g := range groups {
		for i := range g.Rules {
			r := &g.Rules[i]
			if r.Expr, err = o.format(r.Expr, labels); err != nil {
				return nil, fmt.Errorf("rule %s: %w", cmp.Or(r.Record, r.Alert), err)
			}
		}
	}
	return groups, nil
}

func record(name, expr string) Rule { return Rule{Record: name, Expr: expr} }

func (r Rule) labelled(name, value string) Rule {
	r.Labels = map[string]string{name: value}
	return r
}

type ruleFile struct {
	Groups []Group `yaml:"groups"`
}

type resource struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   map[string]string `yaml:"metadata"`
	Spec       ruleFile          `yaml:"spec"`
}

// Write writes a rule file, or with asResource a PrometheusRule.
func Write(w io.Writer, groups []Group, asResource bool) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if asResource {
		return encoder.Encode(resource{"monitoring.coreos.com/v1", "PrometheusRule", map[string]string{"name": "otelcol-slo"}, ruleFile{groups}})
	}
	return encoder.Encode(ruleFile{groups})
}
