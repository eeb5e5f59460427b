package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
)

func runIn(t *testing.T, folder, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

// judgesACapture runs a Collector outside the checkout, and reads its status page and its metrics.
func judgesACapture(t *testing.T, binary, config string) {
	s := collectortest.New(t)
	s.Binary, s.Dir = binary, filepath.Dir(binary)
	address := collectortest.Address(t)
	s.Start(config, collectortest.Quick, fmt.Sprintf("processors: {slo: {status: {endpoint: %q}}}", address),
		"processors: {slo: {policies: [{name: p, attainment_target: 0.99, criteria: {server.ttft: 150ms, server.e2e: 4.5s}}]}}")
	collectortest.AwaitState(t, address, "no_data")
	collectortest.Sloctl(t, "replay", "--endpoint", s.GRPC, "testdata/captures/steady/spans.jsonl.gz")
	collectortest.AwaitState(t, address, "failing")
	s.Stop()
	s.Await(figures{"slo.requests slo.outcome=met": 216, "slo.requests": 301})
}

func TestAnUnpackedRelease(t *testing.T) {
	folder := t.TempDir()
	runIn(t, fixture.Path(t), "make", "release", "RELEASE_DIR="+folder, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	archive, _, _ := strings.Cut(runIn(t, folder, "sha256sum", "--check", "checksums.txt"), ": OK")
	runIn(t, folder, "tar", "-xzf", archive)
	unpacked := filepath.Join(folder, strings.TrimSuffix(archive, ".tar.gz"))
	example, err := os.ReadFile(filepath.Join(unpacked, "examples/vllm.yaml"))
	require.NoError(t, err)
	judgesACapture(t, filepath.Join(unpacked, "otelcol-slo"), string(example))
	assert.Contains(t, runIn(t, unpacked, "./sloctl", "eval", "--slo-file", "examples/policies/chat.slo.json", fixture.Path(t, "testdata/captures/incident")), "283/488")
}

// The manifest is the one that the docs give, pointed at the clone as they say. The clone holds what is committed.
func TestOnesOwnManifestWithAClone(t *testing.T) {
	folder := t.TempDir()
	runIn(t, folder, "git", "clone", "--quiet", "file://"+fixture.Path(t), "otelcol-slo")
	small, err := os.ReadFile(filepath.Join(folder, "otelcol-slo/builder-config-small.yaml"))
	require.NoError(t, err)
	manifest := strings.Replace(string(small), "=> ../\n", "=> ../otelcol-slo\n", 1)
	runIn(t, folder, fixture.Path(t, ".tools/ocb"), "--config", fixture.Write(t, "manifest.yaml", manifest))
	judgesACapture(t, filepath.Join(folder, "build/my-collector"), collectortest.Base)
}

func TestAnotherModuleImportsTheProcessor(t *testing.T) {
	const module = "github.com/otelcol-slo/otelcol-slo"
	folder := filepath.Dir(fixture.Write(t, "main.go", fmt.Sprintf(`package main

import (
	"fmt"

	"%s/sloprocessor"
)

func main() {
	factory := sloprocessor.NewFactory()
	fmt.Println(factory.Type(), factory.CreateDefaultConfig().(*sloprocessor.Config).FlushInterval)
}`, module)))
	runIn(t, folder, "go", "mod", "init", "example.com/importer")
	runIn(t, folder, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+fixture.Path(t))
	assert.Contains(t, runIn(t, folder, "go", "run", "-mod=mod", "."), "slo 15s\n")
}
