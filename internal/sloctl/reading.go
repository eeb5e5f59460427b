package sloctl

import (
	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// evaluate reads and judges the paths, and shows progress. It prints the warnings, and returns them for a page.
func evaluate(cmd *cobra.Command, options eval.Options, paths ...string) (evaluations []*eval.Evaluation, warnings []string, err error) {
	return evaluateWithPrefix(cmd, "", options, paths...)
}

// evaluateWithPrefix begins each warning with the prefix, which tells several runs apart.
func evaluateWithPrefix(cmd *cobra.Command, prefix string, options eval.Options, paths ...string) (evaluations []*eval.Evaluation, warnings []string, err error) {
	return read(cmd, prefix, options, capture.Reader{Stdin: cmd.InOrStdin(), Warn: warner(cmd)}, paths...)
}

func read(cmd *cobra.Command, prefix string, options eval.Options, reader capture.Reader, paths ...string) (evaluations []*eval.Evaluation, warnings []string, err error) {
	progress := terminal.NewProgress(cmd.ErrOrStderr())
	defer progress.Clear()
	show := reader.Warn
	warn := func(message string) {
		progress.Clear()
		show(prefix + message)
		warnings = append(warnings, terminal.Text(prefix+message))
	}
	options.Logger = loggerTo(warn)
	reader.Warn, reader.Progress = warn, progress.Update
	evaluations, err = eval.Run(cmd.Context(), options, reader, paths...)
	return evaluations, warnings, err
}
