package sloctl

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capacity/present"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
)

const maxRate = 1e9

type capacityFlags struct {
	policyFlags
	rate     float64
	json     bool
	html     reportPath
	from, to eval.Time
}

func capacityCommand() *cobra.Command {
	var f capacityFlags
	cmd := &cobra.Command{
		Use:   "capacity [flags] PATH...",
		Short: "Find the highest arrival rate at which one engine meets the target",
		Args:  needPaths,
		RunE:  f.run,
	}
	f.declare(cmd)
	cmd.Flags().Var(&f.from, "from", "use only what ended after this, written as for eval")
	cmd.Flags().Var(&f.to, "to", "use only what ended by this, written as for eval")
	cmd.Flags().Float64Var(&f.rate, "rate", 0, "also count the replicas for `N` requests a second")
	cmd.Flags().BoolVar(&f.json, "json", false, "print a JSON object for each policy and group")
	cmd.Flags().StringVar((*string)(&f.html), "html", "", "also write the result to `FILE`, as one web page")
	return cmd
}

func (f *capacityFlags) run(cmd *cobra.Command, paths []string) error {
	defer holdWarnings(cmd)()
	if usable := f.rate > 0 && f.rate <= maxRate; !usable && cmd.Flags().Changed("rate") {
		return errors.New("--rate: give the requests a second, as a number above 0 and up to a billion")
	}
	if err := f.html.check(); err != nil {
		return err
	}
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	if len(options.Policies) > 0 && !slices.ContainsFunc(options.Policies, func(p config.CompiledPolicy) bool { return p.Target != 0 }) {
		return errors.New("capacity needs a joint target: give --target, or a policy that has one")
	}
	options.KeepSamples = true
	options.From, options.To = f.from, f.to
	evaluations, warnings, err := evaluate(cmd, options, paths...)
	if err != nil {
		return err
	}
	results := capacity.Of(evaluations)
	for _, r := range results {
		warnings = append(warnings, warnOfGroup(cmd, r.Name, len(results), r.Warnings)...)
	}
	report := present.Report{Input: pathsName(paths...), Evaluations: evaluations, Results: results, Rate: f.rate}
	write := report.Text
	if f.json {
		write = report.JSON
	}
	page := func(w io.Writer) error { return report.HTML(w, warnings) }
	if err := cmp.Or(write(cmd.OutOrStdout()), f.html.save(page)); err != nil {
		return exitError{exitInput, err}
	}
	return whyNoCapacity(results)
}

// whyNoCapacity returns nil if something was measured, and all of that has a lower bound.
func whyNoCapacity(results []*capacity.Result) error {
	if !slices.ContainsFunc(results, func(r *capacity.Result) bool { return r.Unmeasurable == "" }) {
		return exitError{exitUndecided, errors.New("no capacity could be measured: " + results[0].WhyUnmeasurable())}
	}
	if slices.ContainsFunc(results, func(r *capacity.Result) bool { return r.Unmeasurable == "" && r.Lower == nil }) {
		return exitError{exitUndecided, errors.New("there is no lower bound to plan by: see the warnings")}
	}
	return nil
}
