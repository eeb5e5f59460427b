package sloctl

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/replay"
)

const minSpeed = 0.001

func replayCommand() *cobra.Command {
	var endpoint string
	var speed float64
	cmd := &cobra.Command{
		Use:   "replay --endpoint HOST:PORT [--speed N] PATH...",
		Short: "Send recorded spans and scrapes to a Collector",
		Args:  needPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if _, _, err := net.SplitHostPort(endpoint); err != nil {
				return errors.New("--endpoint: give HOST:PORT, such as 127.0.0.1:4317")
			}
			if usable := speed >= minSpeed; cmd.Flags().Changed("speed") && !usable {
				return fmt.Errorf("--speed: give a number from %v up; 1 is the recorded pace", minSpeed)
			}
			var recording replay.Recording
			var scrapes []*capture.Scrape
			leftOut := map[string]bool{}
			reader := capture.Reader{
				Stdin: cmd.InOrStdin(), Warn: warner(cmd), Traces: recording.AddTraces, Metrics: recording.AddMetrics,
				Scrape:     func(s *capture.Scrape) { scrapes = append(scrapes, s) },
				Logs:       func(plog.Logs) { leftOut["log records"] = true },
				PassedOver: func(what string) { leftOut[what] = true },
			}
			if err := reader.Read(paths...); err != nil {
				return err
			}
			if len(leftOut) > 0 {
				warner(cmd)("only spans and metrics are replayed; left out: " + strings.Join(slices.Sorted(maps.Keys(leftOut)), ", "))
			}
			if err := recording.AddScrapes(scrapes, warner(cmd)); err != nil {
				return err
			}
			if recording.Spans+recording.Scrapes == 0 {
				return exitError{exitInput, errors.New("the input holds no spans and no scrapes")}
			}
			if err := recording.Play(cmd.Context(), endpoint, speed); err != nil {
				return exitError{exitFailed, err}
			}
			cmd.Printf("Sent %d spans and %d scrapes to %s.\n", recording.Spans, recording.Scrapes, endpoint)
			return nil
		},
	}
	cmd.Flags().StringVar(&endpoint, "endpoint", "", "the Collector's OTLP gRPC address")
	cmd.Flags().Float64Var(&speed, "speed", 0, "send at this many times the recorded pace")
	return cmd
}
