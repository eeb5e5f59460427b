// Command demo replays a recorded vLLM run through a small Collector, and prints what the Collector
// exported. On a terminal it then plays the run on the status page. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func main() {
	serve := flag.Bool("serve", isTerminal(os.Stdout), "after the figures, play the incident on the status page until Ctrl-C (the default on a terminal)")
	flag.Parse()
	if err := run(*serve); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// isTerminal rules out the null device, which is a character device too.
func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err == nil && !os.SameFile(info, null)
}

func run(serve bool) error {
	// A Collector takes a hang-up for a reload, and would outlive a closed terminal.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := printExports(ctx); err != nil || !serve || ctx.Err() != nil {
		return err
	}
	return playLive(ctx)
}

func printExports(ctx context.Context) error {
	return withCollector(ctx, nil, func(endpoint string, backend *loopback.Backend) error {
		if err := replay(ctx, endpoint); err != nil {
			return err
		}
		// By then, a flush covers all that was sent.
		settled := pcommon.NewTimestampFromTime(time.Now().Add(2 * time.Second))
		flushed := loopback.Eventually(func() bool {
			series := backend.Metrics.Live("slo.attainment")
			return ctx.Err() != nil || (len(series) > 0 && series[0].Points[len(series[0].Points)-1].Timestamp() > settled)
		})
		if !flushed || ctx.Err() != nil {
			return errors.New("the Collector exported no attainment")
		}
		printAnswer(os.Stdout, &backend.Metrics)
		printFigures(os.Stdout, &backend.Metrics)
		printMissedSpan(os.Stdout, backend.Spans())
		return nil
	})
}

// playLive keeps the recorded pace, because a faster one would multiply the rates on the page. Each pass has
// a new Collector, because one that stayed would count the last pass's engine beside the new one for a minute.
func playLive(ctx context.Context) error {
	address, err := loopback.FreeAddress()
	if err != nil {
		return err
	}
	live := []string{"--config", liveConfigFile, "--set", "processors.slo.status.endpoint=" + address}
	for pass := 1; ctx.Err() == nil && err == nil; pass++ {
		err = withCollector(ctx, live, func(endpoint string, _ *loopback.Backend) error {
			if pass == 1 {
				fmt.Printf("\nNow watch it happen, at the recorded pace: http://%s/\n", address)
				fmt.Println("The first figures come within 20 s, and the surge after a minute. Press Ctrl-C to stop.")
			} else {
				fmt.Printf("Pass %d: the run starts again, with a new Collector at the same address.\n", pass)
			}
			return replay(ctx, endpoint, "--speed", "1")
		})
	}
	return err
}
