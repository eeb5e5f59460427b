package promrules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promdata"
)

// maxExpression keeps a rule readable, and far inside the limits of every backend.
const maxExpression = 2000

// Parts of expressions that several layers share.
const (
	// ofTarget matches each group to its policy's or criterion's target.
	ofTarget = "on (slo_policy_name, slo_criterion_key) group_left ()"
	// ofGroup matches each criterion and witness to a figure of the whole group.
	ofGroup = "ignoring (slo_criterion_key, slo_seen_by) group_left ()"

	clientPolicies = `slo:criterion:info{slo_criterion_key=~"client[.].+"}`
	serverPolicies = `slo:criterion:info{slo_criterion_key=~"server[.].+"}`

	// memory is how long what has vanished is remembered, as the Collector's retire_after is by default.
	memory = "1d"
	// twoSlowScrapes holds two samples where Prometheus scrapes once a minute, as it does by default.
	twoSlowScrapes = "150s"
)

// fill replaces each name in the text, given as pairs of name and value.
func fill(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

// format fills in all that the options give an expression, and prints it as Prometheus does.
func (o Options) format(expr string, labels []string) (string, error) {
	dimensions := strings.Join(labels, ", ")
	parsed, err := parser.NewParser(parser.Options{}).ParseExpr(fill(expr,
		"$dimensions", dimensions,
		"$group", promdata.PolicyLabel+", "+dimensions,
		"$minRequests", strconv.FormatUint(uint64(o.MinRequests), 10),
		"$memory", memory))
	if err != nil {
		return "", err
	}
	text := parsed.String()
	if len(text) > maxExpression {
		return "", fmt.Errorf("it would have %d characters, and the limit is %d: use fewer or shorter dimensions", len(text), maxExpression)
	}
	return text, nil
}

// share has no value, and not NaN, where the whole is nothing.
func share(part, whole string) string { return fmt.Sprintf("(%s) / ((%s) > 0)", part, whole) }

// lesser keeps a series that only one side has, which a binary operator would drop.
func lesser(a, b string) string { return fmt.Sprintf("((%s) < (%s) or (%[2]s) or (%[1]s))", a, b) }
