package sloctl

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/report"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

var errNoTarget = errors.New("--gate needs a target: give --target, or a policy that has one")

type evalFlags struct {
	policyFlags
	inputFlags
	json, perRequest, gate bool
	html                   reportPath
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval [flags] PATH...|URL",
		Short: "Judge recorded runs or a Prometheus's history, as the Collector would have",
		Args:  needInput,
		RunE:  f.run,
	}
	f.declare(cmd)
	f.declareInput(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print a stormlog.infer.slo_evaluation object for each policy and group")
	cmd.Flags().BoolVar(&f.perRequest, "per-request", false, "print a JSON object for each request instead")
	cmd.Flags().StringVar((*string)(&f.html), "html", "", "also write a report to `FILE`, as one web page")
	cmd.Flags().BoolVar(&f.gate, "gate", false, "exit with 1 or 3 unless every target is certainly met")
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, paths []string) error {
	defer holdWarnings(cmd)()
	if err := f.html.check(); err != nil {
		return err
	}
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	if f.gate && len(options.Policies) > 0 && !slices.ContainsFunc(options.Policies, func(r config.CompiledPolicy) bool { return assess.HasTarget(r.Policy) }) {
		return errNoTarget
	}
	if promapi.IsURL(paths[0]) && firstGiven(cmd, "by", "config") == "" { // A server holds every model, and a busy one would hide the rest.
		options.Config.Dimensions = []string{selector.Model}
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	options.Explain = !f.perRequest || f.html != ""
	options.Follow = f.html != ""
	options.ReadCounts = true
	var writeErr error
	if f.perRequest {
		options.Each = func(p *policy.Policy, j *tally.Judged) { writeErr = cmp.Or(writeErr, report.Request(out, p, j)) }
	}
	evaluations, warnings, err := f.evaluate(cmd, warner(cmd), options, paths)
	switch {
	case err != nil:
		return errors.Join(err, out.Flush())
	case f.perRequest:
	case f.json:
		writeErr = report.JSON(out, evaluations)
	default:
		writeErr = report.Text(out, f.inputName(paths), evaluations)
	}
	page := func(w io.Writer) error { return report.HTML(w, f.inputName(paths), evaluations, warnings) }
	if err := cmp.Or(writeErr, out.Flush(), f.html.save(page)); err != nil {
		return exitError{exitInput, err}
	}
	if f.gate {
		warnUngated(evaluations, warner(cmd))
		return gate(&options, evaluations)
	}
	return nil
}

func warnUngated(evaluations []*eval.Evaluation, warn func(string)) {
	for i, e := range evaluations {
		if !assess.HasTarget(e.Policy) && (i == 0 || evaluations[i-1].Policy != e.Policy) {
			warn("policy " + e.Policy.Name + " has no target, so the gate does not check it")
		}
	}
}

func gate(options *eval.Options, evaluations []*eval.Evaluation) error {
	if i := slices.IndexFunc(evaluations, (*eval.Evaluation).FailsAsAWhole); i >= 0 {
		return exitError{exitFailed, errors.New("gate failed: " + options.About(evaluations[i].Policy, "the target was missed, over all groups"))}
	}
	worst := slices.MaxFunc(evaluations, func(a, b *eval.Evaluation) int { return cmp.Compare(a.Gate(), b.Gate()) })
	switch worst.Gate() {
	case assess.NoTarget:
		return errNoTarget
	case assess.Failed:
		return exitError{exitFailed, errors.New("gate failed: " + options.About(worst.Policy, "the target was missed"))}
	case assess.Undecided:
		return exitError{exitUndecided, errors.New("gate undecided: " + options.About(worst.Policy, terminal.Text(worst.WhyUndecided())))}
	default:
		return nil
	}
}
