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

	"github.com/otelcol-slo/otelcol-slo/internal/metrics"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
)

// Options tune the alerts and choose the file's form.
type Options struct {
	// MinRequests is how many requests an alert's window must hold.
	MinRequests     uint
	PageOnAbandoned bool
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
	// by is the labels of a group.
	by string
	// hasRequests and hasEngines tell which counters the policy can have.
	hasRequests, hasEngines bool
	// Long windows are dear, so they are evaluated less often.
	fast, slow []rule
}

// Write writes the rules of every policy as YAML.
func Write(w io.Writer, collector *collectorconfig.Collector, options Options) error {
	var file ruleFile
	for _, r := range collector.Policies {
		if r.Component != "" { // Its series are those of the earlier one.
			continue
		}
		use := collector.Uses[r.Name]
		by, err := groupLabels(use.Dimensions)
		if err != nil {
			return err
		}
		pw := &writer{Options: options, policy: r.Policy, by: by, hasRequests: use.TakesRequests, hasEngines: use.TakesEngines}
		pw.recordFigures()
		for _, o := range pw.objectives() {
			pw.watch(o)
		}
		pw.alertOnEvidence()
		if len(pw.slow) > 0 {
			file.Groups = append(file.Groups, group{"slo_long:" + r.Name, "2m", pw.slow})
		}
		file.Groups = append(file.Groups, group{Name: "slo:" + r.Name, Rules: pw.fast})
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if options.Resource {
		return encoder.Encode(resource{"monitoring.coreos.com/v1", "PrometheusRule", map[string]string{"name": "otelcol-slo"}, file})
	}
	return encoder.Encode(file)
}

func groupLabels(dimensions []string) (string, error) {
	by := []string{policyLabel}
	for _, dimension := range dimensions {
		name, err := labelNamer.Build(selector.Exported(dimension))
		if strings.EqualFold(name, "inf") || strings.EqualFold(name, "nan") {
			err = errors.New("PromQL reads it as a number")
		}
		if err != nil {
			return "", fmt.Errorf("dimension %q cannot be a Prometheus label: %w", dimension, err)
		}
		if !slices.Contains(by, name) {
			by = append(by, name)
		}
	}
	return strings.Join(by, ", "), nil
}

// series selects a metric's series of the policy.
func (w *writer) series(metric string, matchers ...string) string {
	return fmt.Sprintf("%s{%s}", metric, strings.Join(append([]string{is(policyLabel, w.policy.Name)}, matchers...), ", "))
}

// rate sums a counter's rate over replicas, and all labels but by.
func (w *writer) rate(by string, counter *metrics.Metric, window string, matchers ...string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[%s]))", by, w.series(metricName(counter), matchers...), window)
}

// share has no value, and not NaN, where the whole is nothing.
func share(part, whole string) string { return fmt.Sprintf("(%s) / ((%s) > 0)", part, whole) }
