//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// withStorage returns a stage, its state file, and a function that starts the storage example on it.
func withStorage(t *testing.T, overrides ...string) (s *collectortest.Stage, file string, start func()) {
	s, directory := collectortest.New(t), t.TempDir()
	s.Env = []string{"STATE_DIR=" + directory}
	start = func() {
		s.Start(collectortest.Example(t, "storage.yaml"), append(overrides, collectortest.Quick, dropTraces)...)
	}
	return s, filepath.Join(directory, "processor_slo_"), start
}

func reload(t *testing.T, s *collectortest.Stage, times int) {
	t.Helper()
	require.NoError(t, s.Collector.Signal(syscall.SIGHUP))
	awaitLog(t, s, loopback.Ready, 1+times)
}

func sendUntilAccepted(t *testing.T, s *collectortest.Stage, count int) {
	t.Helper()
	batch := pairs(count)
	require.True(t, loopback.Eventually(func() bool { return s.TrySend(batch) == nil }))
}

func TestSIGHUPWithStorage(t *testing.T) {
	for _, temporality := range temporalities {
		t.Run(temporality, func(t *testing.T) {
			t.Parallel()
			s, _, start := withStorage(t, withTemporality(temporality))
			start()
			retried := pairs(3)
			s.Send(retried, fixture.Spans(2, fixture.Attributes{fixture.E2E: 1}))
			s.Await(ofEach(3)) // By now the Collector handles signals.
			for times := 1; times <= 3; times++ {
				reload(t, s, times)
				sendUntilAccepted(t, s, 10)
				s.Send(retried)
			}
			s.Await(ofEach(33))
			s.Await(figures{"slo.attainment slo.window=5m slo.bound=lower": 33.0 / 68})
		})
	}
}

func TestSIGKILLWithStorageKeepsAllThatWasFlushed(t *testing.T) {
	t.Parallel()
	s, _, start := withStorage(t)
	start()
	s.Send(pairs(5))
	s.Await(ofEach(5))
	s.Collector.Kill()
	start()
	s.Send(pairs(2))
	s.Await(ofEach(7))
}

func TestATruncatedStateFileDoesNotStopTheCollector(t *testing.T) {
	page := int64(os.Getpagesize())
	for _, size := range []int64{0, 100, page, 2 * page, 3 * page, 4 * page, 5*page + 100, 12 * page} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			s, file, start := withStorage(t, withTemporality("delta"))
			start()
			sendModelNames(s, 500)
			s.Stop()
			require.NoError(t, os.Truncate(file, size))

			start()
			if size > 0 {
				assert.Contains(t, s.Collector.Log(), "set aside")
			}
			s.Send(pairs(1))
			reload(t, s, 1)
			s.Stop()
			start()
			s.Await(figures{"slo.requests": 502, "slo.attainment gen_ai.request.model= slo.window=5m slo.bound=lower": 0.5})
			assert.Contains(t, s.Collector.Log(), `"groups_restored": 2,`, "storage works again, for the spans' counts and the offered ones")
		})
	}
}

func TestAStateFileWithWrongPageHeadersDoesNotStopTheCollector(t *testing.T) {
	t.Parallel()
	s, file, start := withStorage(t)
	start()
	s.Send(pairs(1))
	s.Stop()
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	const overflowField = 12
	for page := 2 * os.Getpagesize(); page < len(content); page += os.Getpagesize() {
		content[page+overflowField] += 9
	}
	require.NoError(t, os.WriteFile(file, content, 0o600))
	start()
	assert.FileExists(t, file+".damaged")
}

func TestTwoCollectorsCannotShareOneStateFile(t *testing.T) {
	t.Parallel()
	first, _, start := withStorage(t)
	start()
	second := collectortest.New(t)
	second.Env = first.Env
	_, err := loopback.Start(second.Command(collectortest.Example(t, "storage.yaml")), loopback.Ready)
	require.ErrorContains(t, err, "in use by another Collector")
}
