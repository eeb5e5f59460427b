package sloctl

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

type heldWarningsKey struct{}

// holdWarnings keeps a command's warnings back until printAll, so that its answer comes first.
func holdWarnings(cmd *cobra.Command) (printAll func()) {
	var held strings.Builder
	cmd.SetContext(context.WithValue(cmd.Context(), heldWarningsKey{}, &held))
	return func() { cmd.PrintErr(held.String()) }
}

func warner(cmd *cobra.Command) func(string) {
	out := cmd.ErrOrStderr()
	if held, ok := cmd.Context().Value(heldWarningsKey{}).(*strings.Builder); ok {
		out = held
	}
	return func(message string) { fmt.Fprintln(out, "warning:", terminal.Text(message)) }
}

// warnOfGroup passes on a group's warnings, with its name if there are several groups, and returns them for a page.
func warnOfGroup(cmd *cobra.Command, name string, groups int, warnings []string) (shown []string) {
	for _, warning := range warnings {
		if groups > 1 {
			warning = name + ": " + warning
		}
		warner(cmd)(warning)
		shown = append(shown, terminal.Text(warning))
	}
	return shown
}

// warnWriter takes whole log lines.
type warnWriter func(string)

func (w warnWriter) Write(line []byte) (int, error) {
	w(strings.TrimSpace(string(line)))
	return len(line), nil
}

func loggerTo(warn func(string)) *zap.Logger {
	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message", ConsoleSeparator: " "})
	return zap.New(zapcore.NewCore(encoder, zapcore.AddSync(warnWriter(warn)), zap.WarnLevel))
}
