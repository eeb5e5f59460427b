// Package promrules writes Prometheus rules for a Collector's policies. They are
// computed from the counters, so they hold across any number of replicas.
package promrules

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
)

// DefaultRunbook is where the project publishes docs/runbook.md.
const DefaultRunbook = "https://github.com/otelcol-slo/otelcol-slo/blob/main/docs/runbook.md"

// maxGroupRules is the most that Mimir accepts in a group by default.
const maxGroupRules = 20

// Options tune the alerts and choose the file's form.
type Options struct {
	// MinRequests is how many requests an alert's window must hold.
	MinRequests     uint
	PageOnAbandoned bool
	NoAcute         bool
	// Runbook is the address of a page that has a section for each alert.
	Runbook string
	// Resource wraps the rules in a PrometheusRule.
	Resource bool
}

type rule struct {
	Record      string            `yaml:"record,omitempty"`
	Alert       string            `yaml:"alert,omitempty"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:"for,omitempty"`
	Labels      map[string]string `yaml:"labels,omitempty"`
	Annotations map[string]string `yaml:"annotations,omitempty"`
}

type group struct {
	Name     string `yaml:"name"`
	Interval string `yaml:"interval,omitempty"`
	Rules    []rule `yaml:"rules"`
}

type ruleFile struct {
	Groups []group `yaml:"groups"`
}

type resource struct {
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   map[string]string `yaml:"metadata"`
	Spec       ruleFile          `yaml:"spec"`
}

// writer collects the rules of one policy. All that goes into an expression is
// a policy's name, a criterion's key or a translated label name, none of which can hold a quote.
type writer struct {
	Options
	policy *policy.Policy
	// by is the labels of a group: the policy's, and dimensions.
	by, dimensions string
	// hasRequests, hasEngines and hasGateways tell which counters the policy can have.
	hasRequests, hasEngines, hasGateways bool
	// Long windows are dear, so they are evaluated less often.
	fast, slow []rule
}

// Write writes the rules of every policy as YAML.
func Write(w io.Writer, collector *collectorconfig.Collector, options Options) error {
	var file ruleFile
	var allDimensions []string
	for _, r := range collector.Policies {
		if r.Component != "" { // Its series are those of the earlier one.
			continue
		}
		use := collector.Uses[r.Name]
		labels, err := dimensionLabels(use.Dimensions)
		if err != nil {
			return err
		}
		allDimensions = append(allDimensions, labels...)
		dimensions := strings.Join(labels, ", ")
		pw := &writer{
			Options: options, policy: r.Policy, by: policyLabel + ", " + dimensions, dimensions: dimensions,
			hasRequests: use.TakesRequests, hasEngines: use.TakesEngines, hasGateways: use.TakesGateways,
		}
		file.Groups = append(file.Groups, pw.groups()...)
	}
	slices.Sort(allDimensions)
	file.Groups = append(file.Groups, group{Name: "slo_engines", Rules: options.healthAlerts(slices.Compact(allDimensions))})
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if options.Resource {
		return encoder.Encode(resource{"monitoring.coreos.com/v1", "PrometheusRule", map[string]string{"name": "otelcol-slo"}, file})
	}
	return encoder.Encode(file)
}

// groups gives each target a group of its own, since only within a group does a rule see what was just recorded.
func (w *writer) groups() (groups []group) {
	name := w.policy.Name
	w.recordFigures()
	w.alertOnEvidence()
	fast := []group{{Name: "slo:" + name, Rules: w.fast}}
	for _, o := range w.objectives() {
		fast = append(fast, group{Name: "slo_burn:" + o.key + ":" + name, Rules: w.watch(o)})
	}
	prefix := "slo_long:"
	for rules := range slices.Chunk(w.slow, maxGroupRules) {
		groups = append(groups, group{prefix + name, "2m", rules})
		prefix = fmt.Sprintf("slo_long_%d:", len(groups)+1)
	}
	return append(groups, fast...)
}

// dimensionLabels ends with the label that tells the overflow group from the group that has no values.
func dimensionLabels(dimensions []string) (labels []string, err error) {
	for _, dimension := range dimensions {
		name, err := labelNamer.Build(selector.Exported(dimension))
		if strings.EqualFold(name, "inf") || strings.EqualFold(name, "nan") {
			err = errors.New("PromQL reads it as a number")
		}
		if err != nil {
			return nil, fmt.Errorf("dimension %q cannot be a Prometheus label: %w", dimension, err)
		}
		if name != policyLabel && name != overflowLabel && !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return append(labels, overflowLabel), nil
}

func (o Options) newAlert(name, severity, hold, expr, summary string) rule {
	return rule{
		Alert: name, Expr: expr, For: hold,
		Labels:      map[string]string{"severity": severity},
		Annotations: map[string]string{"summary": summary, "runbook_url": o.Runbook + "#" + strings.ToLower(name)},
	}
}

func (w *writer) policyAlert(name, severity, hold, expr, summary string) rule {
	alert := w.newAlert(name, severity, hold, expr, "Policy "+w.policy.Name+": "+summary)
	alert.Labels[policyLabel] = w.policy.Name
	return alert
}
