package sloctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	judgeLegs    = "eval --slo server.ttft:1000 --slo server.tpot:50 --target 0.2 --gate "
	joinLegs     = judgeLegs + "--prefill service.instance.id=prefill "
	prefillSpans = "@captures/prefill-decode/prefill/spans.jsonl.gz "
	decodeSpans  = "@captures/prefill-decode/decode/spans.jsonl.gz "
)

func TestLegsInFilesCountOnce(t *testing.T) {
	for _, files := range []string{prefillSpans + decodeSpans, decodeSpans + prefillSpans, decodeSpans + prefillSpans + decodeSpans} {
		joined := sloctl(t, "", joinLegs+files)
		assert.Contains(t, joined.stdout, "127/392", files)
		assert.Zero(t, joined.code, files)
		unjoined := sloctl(t, "", judgeLegs+files)
		assert.Contains(t, unjoined.stderr, `--prefill service.instance.id="prefill"`, files)
		assert.Equal(t, 3, unjoined.code, files)
	}
}

func TestTheFoldersOfTwoLegsAreOneRun(t *testing.T) {
	const folders = "@captures/prefill-decode/prefill @captures/prefill-decode/decode"
	joined := sloctl(t, "", joinLegs+folders)
	assert.Contains(t, joined.stdout, "127/392 offered")
	assert.NotContains(t, joined.stderr, "pooled")
	assert.NotContains(t, sloctl(t, "", judgeLegs+folders).stderr, "pooled")
}

func TestOneLegAloneDoesNotPass(t *testing.T) {
	assert.Equal(t, 3, sloctl(t, "", joinLegs+decodeSpans).code)
	assert.Equal(t, 3, sloctl(t, "", joinLegs+prefillSpans).code)
}

func TestPrefillNeedsAKeyAndAValue(t *testing.T) {
	assert.Contains(t, sloctl(t, "", judgeLegs+"--prefill role "+decodeSpans).stderr, `--prefill: "role" is not KEY=VALUE`)
}

func TestScrapesAloneShowThatLegsCountTwice(t *testing.T) {
	const scrapes = "@captures/prefill-decode/prefill/scrapes @captures/prefill-decode/decode/scrapes"
	unjoined := sloctl(t, "", judgeLegs+scrapes)
	assert.Contains(t, unjoined.stderr, "every request on prefill made one token")
	assert.Equal(t, exitUndecided, unjoined.code)

	suggestion := sloctl(t, "", "suggest --target 0.9 "+scrapes)
	assert.Contains(t, suggestion.stderr, "each request counts twice")
	assert.Equal(t, exitUndecided, suggestion.code)

	joined := sloctl(t, "", "eval --slo server.tpot:50 --target 0.2 --gate --prefill service.instance.id=prefill "+scrapes)
	assert.Contains(t, joined.stdout, "392")
	assert.NotContains(t, joined.stderr, "counts twice")
	assert.Equal(t, exitOK, joined.code, joined.stderr)
}
