package capture_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
)

const oneSpan = `{"name":"llm_request","attributes":{}}` + "\n"

type reading struct {
	spans                      int
	scrapes, warnings, leftOut []string
}

func readPaths(t *testing.T, paths ...string) (got reading) {
	t.Helper()
	reader := capture.Reader{
		Traces:  func(traces ptrace.Traces) { got.spans += traces.SpanCount() },
		Scrape:  func(s *capture.Scrape) { got.scrapes = append(got.scrapes, filepath.ToSlash(s.File)) },
		Warn:    func(message string) { got.warnings = append(got.warnings, message) },
		LeftOut: func(what string) { got.leftOut = append(got.leftOut, what) },
	}
	require.NoError(t, reader.Read(paths...))
	return got
}

// inFolderWith moves the test to a new folder that has the files.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestOnlyWhatMayHaveHeldCountsIsLeftOut(t *testing.T) {
	zipped := gzipped(t, oneSpan)
	for _, c := range []struct {
		name, text string
		leftOut    bool
	}{
		{"empty", "", true},
		{"cut-line", oneSpan + oneSpan[:9], true},
		{"cut-scrape", "vllm:num_requests_running 1\nvllm:request_success_total 1", true},
		{"cut-gzip", zipped[:len(zipped)-4], true},
		{"cut-frame", frame([]byte{0x0a, 0})[:5], true},
		{"after.prom", "502 Bad Gateway\n", true},
		{"1790000000.txt", "502 Bad Gateway\n", true},
		{"scrapes.zip", "PK\x03\x04\x00\x00", true},
		{"with-headers", "HTTP/1.1 200 OK\n\nvllm:request_success_total 1\n", true},
		{"jaeger.json", `{"data":[{"spans":[{"spanID":"1"}]}]}`, true},
		{"truncated.log", "\x00\x00\x00\x00\x00\nRequestStats(status='finished', ttft_ms=1)\n", true},
		{"commented.json", "// run 1\n" + `{"ttfts": [1]}`, true},
		{"commands.txt", "curl localhost:8000/metrics | grep vllm:request_success_total > after.prom\n", false},
		{"requests.jsonl", `{"id": "r0", "ttft": 0.1}` + "\n", false},
		{"metrics.png", "\x89PNG\r\n\x1a\n\x00", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolderWith(t, map[string]string{c.name: c.text})
			got := readPaths(t, ".")
			require.Len(t, got.warnings, 1)
			assert.Contains(t, got.warnings[0], c.name)
			if c.leftOut {
				assert.Equal(t, got.warnings, got.leftOut)
			} else {
				assert.Empty(t, got.leftOut)
			}
		})
	}
}
