// Package sloctl is the sloctl command line.
package sloctl

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

// The exit codes.
const (
	exitOK        = 0
	exitFailed    = 1
	exitUsage     = 2
	exitUndecided = 3
	exitInput     = 5
)

// exitError is an error that is not wrong usage.
type exitError struct {
	code int
	error
}

// Run runs sloctl and returns its exit code.
func Run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "sloctl",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErr(cmd.UsageString())
			return errors.New("give a command")
		},
	}
	root.AddCommand(evalCommand(), suggestCommand(), compareCommand(), capacityCommand(), replayCommand(), rulesCommand(), statusCommand())
	addHelp(root)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	fmt.Fprintln(stderr, "sloctl:", terminal.Lines(promapi.HideArguments(err.Error(), args)))
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if _, ok := errors.AsType[*capture.Error](err); ok {
		return exitInput
	}
	if _, ok := errors.AsType[*promapi.Error](err); ok {
		return exitInput
	}
	fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
	return exitUsage
}
