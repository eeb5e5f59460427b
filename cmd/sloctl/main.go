// Command sloctl applies the Collector's latency policies to recorded runs.
package main

import (
	"context"
	"os"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl"
)

// version is set by the Makefile.
var version = "devel"

func main() {
	os.Exit(sloctl.Run(context.Background(), version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
