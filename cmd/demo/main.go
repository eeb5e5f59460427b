// Command demo replays a recorded vLLM run through the built Collector, and
// prints what the Collector exported. Run it from the repository's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
)

const (
	configFile = "cmd/demo/collector.yaml"
	recording  = "testdata/captures/timeouts"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	backend, err := collectortest.StartBackend()
	if err != nil {
		return err
	}
	defer backend.Stop()
	listen, err := collectortest.FreeAddress()
	if err != nil {
		return err
	}
	fmt.Printf("Starting build/my-collector on %s with %s.\n", listen, configFile)
	command := exec.Command("build/my-collector", "--config", configFile)
	command.Env = append(os.Environ(), "DEMO_LISTEN="+listen, "DEMO_BACKEND="+backend.Address)
	collector, err := collectortest.Start(command, collectortest.Ready)
	if err != nil {
		return err
	}
	if err = errors.Join(replay(listen, backend), collector.Stop()); err != nil {
		return err
	}
	printMissedSpan(os.Stdout, backend.Spans())
	return printFigures(os.Stdout, &backend.Metrics)
}

func replay(endpoint string, backend *collectortest.Backend) error {
	fmt.Printf("Replaying %s: calm, a surge in which clients give up after 8 s, then calm.\n", recording)
	fmt.Println("The telemetry is vLLM 0.10.2's own. Its model was simulated, so the latencies are not a GPU's.")
	command := exec.Command("dist/sloctl", "replay", "--endpoint", endpoint, recording+"/spans.jsonl.gz", recording+"/scrapes")
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	// By then, a flush covers all that was sent.
	settled := pcommon.NewTimestampFromTime(time.Now().Add(2 * time.Second))
	flushed := collectortest.Eventually(func() bool {
		series := backend.Metrics.Live("slo.attainment")
		return len(series) > 0 && series[0].Points[len(series[0].Points)-1].Timestamp() > settled
	})
	if !flushed {
		return errors.New("the Collector exported no attainment")
	}
	return nil
}
