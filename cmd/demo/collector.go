package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

const (
	collectorBinary = "build/my-collector"
	configFile      = "cmd/demo/collector.yaml"
	liveConfigFile  = "cmd/demo/live.yaml"
	recording       = "testdata/captures/gpu-incident"
)

// withCollector runs a Collector, and a backend for its exports, for as long as use takes.
// An interrupt is no error, unless the Collector then fails to end cleanly.
func withCollector(ctx context.Context, args []string, use func(endpoint string, backend *loopback.Backend) error) error {
	backend, err := loopback.StartBackend()
	if err != nil {
		return err
	}
	defer backend.Stop()
	endpoint, err := loopback.FreeAddress()
	if err != nil {
		return err
	}
	command := exec.Command(collectorBinary, append([]string{"--config", configFile}, args...)...)
	command.Env = append(os.Environ(), "DEMO_LISTEN="+endpoint, "DEMO_BACKEND="+backend.Address)
	collector, err := loopback.Start(command, loopback.Ready)
	var stopErr error
	if err == nil {
		err = use(endpoint, backend)
		stopErr = collector.Stop()
	}
	if ctx.Err() != nil {
		return stopErr
	}
	return errors.Join(err, stopErr)
}

func replay(ctx context.Context, endpoint string, args ...string) error {
	args = append([]string{"replay", "--endpoint", endpoint, recording + "/spans.jsonl.gz", recording + "/scrapes"}, args...)
	if output, err := exec.CommandContext(ctx, "dist/sloctl", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("sloctl replay: %w: %s", err, output)
	}
	return nil
}
