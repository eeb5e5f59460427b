package sloctl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/suggest"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

const defaultSuggestedTarget = 0.99

type suggestFlags struct {
	policyFlags
	inputFlags
}

func suggestCommand() *cobra.Command {
	var f suggestFlags
	cmd := &cobra.Command{
		Use:   "suggest [flags] PATH...|URL",
		Short: "Find the tightest limits that each model would have met",
		Long: "Prints a Collector configuration with the tightest limits that each model would have met together, at the target.\n" +
			"They are on the time to first token and the time per output token. Where the telemetry does not measure one,\n" +
			"the end-to-end time stands in. From histograms they are bucket boundaries, and from spans they have two digits.\n" +
			"The input is read again to check them, so sloctl eval --gate passes with them on the same period.\n\n" + inputHelp + "\n\n" +
			"Exit codes: 0; 2 for wrong usage; 5 for input that cannot be read, or a server that gives no usable answer.\n" +
			"If a model gets no limits: 1 if it certainly missed the target, and otherwise 3. The others' are still printed.",
		Example: "  sloctl suggest --from -30d http://prometheus:9090 > slo.yaml\n" +
			"  sloctl suggest --target 0.95 --ignore-stopped run/",
		Args: needInput,
		RunE: f.run,
	}
	cmd.Flags().Float64Var(&f.target, "target", defaultSuggestedTarget, "the share of requests that must meet all the limits")
	f.declareCounting(cmd)
	f.declareInput(cmd)
	return cmd
}

func (f *suggestFlags) run(cmd *cobra.Command, arguments []string) error {
	settings, err := f.options(cmd)
	if err != nil {
		return err
	}
	settings.Config.Dimensions = []string{selector.Model}
	stdin, err := capture.Reread(cmd.InOrStdin(), arguments)
	if err != nil {
		return fmt.Errorf("suggest reads the input twice, %w", err)
	}
	defer stdin.Close()
	all, err := suggest.Limits(suggest.Request{
		Config: settings.Config, Target: f.target, Warn: warner(cmd),
		Read: func(options eval.Options, warn func(string)) ([]*eval.Evaluation, error) {
			cmd.SetIn(stdin.FromStart())
			evaluations, _, err := f.evaluate(cmd, warn, options, arguments)
			return evaluations, err
		},
	})
	if err != nil {
		return err
	}
	if len(suggest.Suggested(all)) > 0 {
		if err := suggest.YAML(cmd.OutOrStdout(), settings.Config, all); err != nil {
			return exitError{exitInput, err}
		}
	}
	return refusals(all)
}

func refusals(all []*suggest.Suggestion) error {
	refused := slices.DeleteFunc(slices.Clone(all), func(s *suggest.Suggestion) bool { return s.Refusal == nil })
	if len(refused) == 0 {
		return nil
	}
	code, messages := exitUndecided, []string{}
	for _, s := range refused {
		messages = append(messages, fmt.Sprintf("no limits for %s.\n  %s\n  %s", s.Subject, terminal.Text(s.Refusal.Why), s.Refusal.Advice))
		if s.Refusal.Certain {
			code = exitFailed
		}
	}
	return exitError{code, errors.New(strings.Join(messages, "\nsloctl: "))}
}
