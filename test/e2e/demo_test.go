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
	output := outputOf(t, demo(t))
	// The known answers of testdata/README.md.
	assert.Regexp(t, `^In this overload, 38.7% to 40.0% of 1,393 requests met the SLO, against a target of 99%.\n`, output)
	for _, want := range []string{"500 ms", "50 ms", "not vLLM's best", `52.1% +of the 1,034`, `slo.abandoned +359`, "criteria_missed"} {
		assert.Regexp(t, want, output)
	}
	assert.NotRegexp(t, ".{101}", output, "a line is wider than 100 columns")
	assert.NotContains(t, output, "http://")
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
	const run, scrapesKept, exportsKept = "testdata/captures/gpu-incident", 5, 5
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
	exports := strings.SplitAfter(fixture.Read(t, "captures/gpu-incident/spans.jsonl.gz"), "\n")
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

	assert.Len(t, collectortest.AwaitState(t, address, "ok").Policies, 1)
	require.True(t, loopback.Eventually(func() bool { return strings.Contains(running.Log(), "Pass 2") }), running.Log())
	collectortest.AwaitState(t, address, "ok")

	require.NoError(t, running.Stop())
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err, "the Collector has ended")
	assert.NoError(t, listener.Close())
}

func TestTheDocsShowTheDemosManifest(t *testing.T) {
	assert.Contains(t, textOf(t, "docs/guides/install.md"), "```yaml\n"+textOf(t, "builder-config-small.yaml")+"```")
}
