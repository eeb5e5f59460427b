package sloctl

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/replay"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/terminal"
)

const minSpeed = 0.001

type replayFlags struct {
	endpoint string
	// speed is 0 to send everything at once.
	speed float64
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay --endpoint HOST:PORT [--speed N] PATH...",
		Short: "Send recorded spans and scrapes to a Collector",
		Args:  needPaths,
		RunE:  f.run,
	}
	cmd.Flags().StringVar(&f.endpoint, "endpoint", "", "the Collector's OTLP gRPC address")
	cmd.Flags().Float64Var(&f.speed, "speed", 0, "send at this many times the recorded pace")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, paths []string) error {
	if _, _, err := net.SplitHostPort(f.endpoint); err != nil {
		return errors.New("--endpoint: give HOST:PORT, such as 127.0.0.1:4317")
	}
	if usable := f.speed >= minSpeed; cmd.Flags().Changed("speed") && !usable {
		return fmt.Errorf("--speed: give a number from %v up; 1 is the recorded pace", minSpeed)
	}
	printWarnings := sync.OnceFunc(holdWarnings(cmd))
	defer printWarnings()
	recording, err := readRecording(cmd, paths)
	if err != nil {
		return err
	}
	what := fmt.Sprintf("%d spans and %d scrapes from %s to %s", recording.Spans, recording.Scrapes, terminal.Text(pathsName(paths...)), f.endpoint)
	if f.speed > 0 { // This may take as long as the recording did, so the warnings cannot wait for the end.
		cmd.Printf("Sending %s, at %v times the recorded pace.\n", what, f.speed)
		printWarnings()
	}
	if err := recording.Play(cmd.Context(), f.endpoint, f.speed); err != nil {
		return exitError{exitFailed, err}
	}
	cmd.Printf("Sent %s.\n", what)
	return nil
}

func readRecording(cmd *cobra.Command, paths []string) (*replay.Recording, error) {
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
		return nil, err
	}
	if len(leftOut) > 0 {
		warner(cmd)("only spans and metrics are replayed; left out: " + strings.Join(slices.Sorted(maps.Keys(leftOut)), ", "))
	}
	if err := recording.AddScrapes(scrapes, warner(cmd)); err != nil {
		return nil, err
	}
	if recording.Spans+recording.Scrapes == 0 {
		return nil, exitError{exitInput, errors.New("the input holds no spans and no scrapes")}
	}
	return &recording, nil
}
