//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func demo(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), fixture.Path(t, "build/demo"), args...)
	command.Dir = fixture.Path(t)
	return command
}

func TestDemo(t *testing.T) {
	t.Parallel()
	output, err := demo(t).CombinedOutput()
	require.NoError(t, err, string(output))
	for _, want := range []string{"criteria_missed", "100.0% (375/375)", "(375/702)", "327 clients gave up", "driven away", "to read is offered attainment"} {
		assert.Contains(t, string(output), want)
	}
	assert.NotContains(t, string(output), "http://")
}

func TestTheDemoEndsWhenItsOutputIsDiscarded(t *testing.T) {
	t.Parallel()
	command := demo(t)
	require.NoError(t, command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	require.True(t, loopback.Eventually(func() bool { return len(ended) > 0 }), "the null device is no terminal")
	assert.NoError(t, <-ended)
}

// checkoutWithShortRun links to the checkout, but for the demo's run, of which it keeps the calm first 20 s.
func checkoutWithShortRun(t *testing.T) string {
	const run, scrapesKept, exportsKept = "testdata/captures/timeouts", 5, 2
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, run, "scrapes"), 0o755))
	scrapes, err := os.ReadDir(fixture.Path(t, run, "scrapes"))
	require.NoError(t, err)
	links := []string{"build", "cmd", "dist"}
	for _, scrape := range scrapes[:scrapesKept] {
		links = append(links, filepath.Join(run, "scrapes", scrape.Name()))
	}
	for _, link := range links {
		require.NoError(t, os.Symlink(fixture.Path(t, link), filepath.Join(root, link)))
	}
	var spans bytes.Buffer
	zipper := gzip.NewWriter(&spans)
	exports := strings.SplitAfter(fixture.Read(t, "captures/timeouts/spans.jsonl.gz"), "\n")
	_, err = zipper.Write([]byte(strings.Join(exports[:exportsKept], "")))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	require.NoError(t, os.WriteFile(filepath.Join(root, run, "spans.jsonl.gz"), spans.Bytes(), 0o644))
	return root
}

func TestTheDemoServesPassAfterPassUntilInterrupted(t *testing.T) {
	t.Parallel()
	command := demo(t, "-serve")
	command.Dir = checkoutWithShortRun(t)
	running, err := loopback.Start(command, "Press Ctrl-C")
	require.NoError(t, err)
	t.Cleanup(func() { _ = running.Stop() }) // Killing it would leave its Collector behind.
	printed := regexp.MustCompile(`(?s)The exported metrics.*http://(\S+)/`).FindStringSubmatch(running.Log())
	require.NotNil(t, printed, running.Log())
	address := printed[1]

	assert.Len(t, collectortest.AwaitState(t, address, "ok").Policies, 2)
	require.True(t, loopback.Eventually(func() bool { return strings.Contains(running.Log(), "Pass 2") }), running.Log())
	collectortest.AwaitState(t, address, "ok")

	require.NoError(t, running.Stop())
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err, "the Collector has ended")
	assert.NoError(t, listener.Close())
}

func TestTheDocsShowTheDemosManifest(t *testing.T) {
	manifest, err := os.ReadFile(fixture.Path(t, "builder-config-small.yaml"))
	require.NoError(t, err)
	docs, err := os.ReadFile(fixture.Path(t, "docs/guides/install.md"))
	require.NoError(t, err)
	assert.Contains(t, string(docs), "```yaml\n"+string(manifest)+"```")
}
