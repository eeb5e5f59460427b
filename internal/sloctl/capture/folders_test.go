package capture_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
)

func link(t *testing.T, targets map[string]string) {
	for name, target := range targets {
		require.NoError(t, os.Symlink(target, name))
	}
}

func TestAFileCountsOnceHoweverItIsReached(t *testing.T) {
	inFolderWith(t, map[string]string{"run/own": oneSpan, "run/copy": oneSpan, "store/far": oneSpan, "lone": oneSpan})
	link(t, map[string]string{
		"run/a": "../store", "run/b": "../store", "run/file": "../lone", "run/again": "own",
		"run/self": ".", "store/back": "../run", "alias": "run",
	})
	require.NoError(t, os.Link("run/own", "run/hard"))
	for _, paths := range [][]string{{"run"}, {"alias"}, {"store"}, {"."}, {"alias/own", "run", "alias", "lone", "store/"}} {
		assert.Equal(t, reading{spans: 4}, readPaths(t, paths...), paths)
	}
}

func TestAScrapeKeepsTheNameThatPlacesIt(t *testing.T) {
	inFolderWith(t, map[string]string{"run/data/1790000000": "vllm:request_success_total 1\n"})
	link(t, map[string]string{"run/scrapes": "data", "run/a-latest": "data/1790000000"})
	assert.Equal(t, reading{scrapes: []string{"run/scrapes/1790000000"}}, readPaths(t, "run"))
}

func TestALinkThatLeadsNowhereIsLeftOut(t *testing.T) {
	inFolderWith(t, map[string]string{"spans": oneSpan})
	link(t, map[string]string{"scrapes": "gone", "self": "self", ".#lock": "gone"})
	got := readPaths(t, ".")
	assert.Equal(t, 1, got.spans)
	assert.Equal(t, got.warnings, got.leftOut)
	require.Len(t, got.leftOut, 2)
	assert.Contains(t, got.leftOut[0], "scrapes: skipped, as this link cannot be followed")
	require.ErrorIs(t, new(capture.Reader).Read("scrapes"), os.ErrNotExist)
}
