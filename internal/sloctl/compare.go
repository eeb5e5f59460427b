package sloctl

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/compare"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

type compareFlags struct {
	policyFlags
	tolerance  float64
	json, gate bool
	html       reportPath
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare [flags] OLD NEW",
		Short: "Tell whether a new run is worse than an old one",
		Args: func(cmd *cobra.Command, paths []string) error {
			if len(paths) != 2 {
				return errors.New("give two runs, the old and then the new; put a run's files in one folder")
			}
			if paths[0] == "-" && paths[1] == "-" {
				return errors.New("only one of the runs can be standard input")
			}
			return refuseURL(cmd, paths)
		},
		RunE: f.run,
	}
	f.declare(cmd)
	cmd.Flags().Float64Var(&f.tolerance, "tolerance", 0.1, "the change that does not count, as a share of the old latency or of the miss budget")
	cmd.Flags().BoolVar(&f.json, "json", false, "print a JSON object for each policy and group")
	cmd.Flags().StringVar((*string)(&f.html), "html", "", "also write the comparison to `FILE`, as one web page")
	cmd.Flags().BoolVar(&f.gate, "gate", false, "exit with 1 or 3 unless every verdict is same or better")
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, paths []string) error {
	defer holdWarnings(cmd)()
	if f.tolerance < 0 || f.tolerance > 1 || math.IsNaN(f.tolerance) {
		return errors.New("--tolerance: write a share from 0 to 1, such as 0.1 for 10%")
	}
	if err := f.html.check(); err != nil {
		return err
	}
	options, err := f.options(cmd)
	if err != nil {
		return err
	}
	options.KeepSamples = true
	before, oldWarnings, err := evaluateWithPrefix(cmd, "old run: ", options, paths[0])
	if err != nil {
		return err
	}
	after, newWarnings, err := evaluateWithPrefix(cmd, "new run: ", options, paths[1])
	if err != nil {
		return err
	}
	comparisons := compare.Runs(before, after, f.tolerance)
	warnings := slices.Concat(oldWarnings, newWarnings)
	for _, c := range comparisons {
		warnings = append(warnings, warnOfGroup(cmd, c.Name, len(comparisons), c.Warnings)...)
	}
	input := compare.Input{Old: pathsName(paths[0]), New: pathsName(paths[1])}
	if f.json {
		err = compare.JSON(cmd.OutOrStdout(), comparisons)
	} else {
		err = compare.Text(cmd.OutOrStdout(), input, comparisons)
	}
	page := func(w io.Writer) error { return compare.HTML(w, input, comparisons, warnings) }
	if err := cmp.Or(err, f.html.save(page)); err != nil {
		return exitError{exitInput, err}
	}
	if f.gate {
		return gateComparisons(&options, comparisons)
	}
	return nil
}

func gateComparisons(options *eval.Options, comparisons []*compare.Comparison) error {
	worst := compare.Overall(comparisons)
	why := terminal.Text(strings.Join(worst.Reasons, "; "))
	switch worst.Verdict {
	case compare.Worse:
		return exitError{exitFailed, errors.New("gate failed: " + options.About(worst.Policy, worst.About("the new run is worse: "+why)))}
	case compare.Unknown:
		return exitError{exitUndecided, errors.New("gate undecided: " + options.About(worst.Policy, worst.About(why)))}
	default:
		return nil
	}
}
