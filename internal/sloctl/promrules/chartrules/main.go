// Command chartrules prints the rules from which the Helm chart makes its PrometheusRule.
// Text and numbers that the chart's values give are placeholders, and a rule that depends on a switch says when it applies.
package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promrules"
)

// The placeholders must be valid where they stand, since every rule is parsed.
const (
	dimensions  = "CHART_DIMENSIONS"
	minRequests = 987654
	runbook     = "CHART_RUNBOOK"
)

// switches has the state of each option that is on or off, by its name in the chart's template.
type switches map[string]bool

func (s switches) options() promrules.Options {
	return promrules.Options{
		Dimensions: []string{dimensions}, MinRequests: minRequests, Runbook: runbook,
		Traced: s["traced"], IgnoreStopped: s["ignoreStopped"], PageOnAbandoned: s["pageOnAbandoned"], NoAcute: s["noAcute"],
	}
}

func everyCombination() []switches {
	all := []switches{{}}
	for _, name := range []string{"traced", "ignoreStopped", "pageOnAbandoned", "noAcute"} {
		for _, off := range all {
			on := maps.Clone(off)
			off[name] = false
			on[name] = true
			all = append(all, on)
		}
	}
	return all
}

type rule struct {
	promrules.Rule `yaml:",inline"`
	// When has the switches on which all the combinations that have this rule agree.
	When switches `yaml:"when,omitempty"`

	position, combinations int
}

type group struct {
	Name     string  `yaml:"name"`
	Interval string  `yaml:"interval,omitempty"`
	Rules    []*rule `yaml:"rules"`
}

// add notes that a combination has these rules in the group.
func (g *group) add(rules []promrules.Rule, s switches) {
	for position, r := range rules {
		i := slices.IndexFunc(g.Rules, func(known *rule) bool { return reflect.DeepEqual(known.Rule, r) })
		if i < 0 {
			i = len(g.Rules)
			g.Rules = append(g.Rules, &rule{Rule: r, When: maps.Clone(s), position: position})
		}
		g.Rules[i].combinations++
		maps.DeleteFunc(g.Rules[i].When, func(name string, on bool) bool { return s[name] != on })
	}
	slices.SortStableFunc(g.Rules, func(a, b *rule) int { return a.position - b.position })
}

func mergedGroups() (merged []*group, err error) {
	combinations := everyCombination()
	for _, s := range combinations {
		groups, err := promrules.Groups(s.options())
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			i := slices.IndexFunc(merged, func(known *group) bool { return known.Name == g.Name })
			if i < 0 {
				i = len(merged)
				merged = append(merged, &group{Name: g.Name, Interval: g.Interval})
			}
			merged[i].add(g.Rules, s)
		}
	}
	for _, g := range merged {
		for _, r := range g.Rules {
			// Each switch in When halves the combinations that the chart gives the rule to.
			if r.combinations != len(combinations)>>len(r.When) {
				return nil, fmt.Errorf("rule %s%s applies under either of two conditions, and the chart can test only one", r.Record, r.Alert)
			}
		}
	}
	return merged, nil
}

type file struct {
	Placeholders map[string]string `yaml:"placeholders"`
	Defaults     defaults          `yaml:"defaults"`
	Groups       []*group          `yaml:"groups"`
}

type defaults struct {
	Dimensions []string `yaml:"dimensions"`
	Runbook    string   `yaml:"runbook"`
}

func write(w io.Writer) error {
	groups, err := mergedGroups()
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "# Written by `make generate`. Do not edit.")
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return encoder.Encode(file{
		Placeholders: map[string]string{"dimensions": dimensions, "minRequests": strconv.Itoa(minRequests), "runbook": runbook},
		Defaults:     defaults{Dimensions: config.Default().Dimensions, Runbook: promrules.DefaultRunbook},
		Groups:       groups,
	})
}

func main() {
	if err := write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
