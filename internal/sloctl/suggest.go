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
		Args:  needInput,
		RunE:  f.run,
	}
	cmd.Flags().Float64Var(&f.target, "target", defaultSuggestedTarget, "the share of requests that must meet all the limits")
	f.declareCounting(cmd)
	f.declareInput(cmd)
	return cmd
}

func (f *suggestFlags) run(cmd *cobra.Command, arguments []string) error {
	defer holdWarnings(cmd)()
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
		if err := suggest.YAML(cmd.OutOrStdout(), f.inputName(arguments), settings.Config, all); err != nil {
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
