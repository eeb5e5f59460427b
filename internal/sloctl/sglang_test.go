package sloctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpansThatLookBetterThanTheyWere(t *testing.T) {
	for _, c := range []struct {
		criterion, fault     string
		met, missed, unknown int
		code                 int
	}{
		{"server.ttft:500", "sglang-probes", 0, 1, 0, exitFailed},
		{"server.e2e:8000", "sglang-refused", 10, 90, 0, exitFailed},
		{"server.tpot:50", "sglang-unstreamed", 0, 0, 1, exitUndecided},
		{"server.ttft:500", "sglang-unstreamed", 0, 0, 1, exitUndecided},
		{"server.ttft:100", "ttft-zero", 0, 0, 1, exitUndecided},
	} {
		t.Run(c.fault+" "+c.criterion, func(t *testing.T) {
			line := "eval --target 0.99 --slo " + c.criterion + " @faults/" + c.fault
			expect(t, sloctl(t, "", line+" --json").objects(t)[0], fields{"met": c.met, "missed": c.missed, "unknown": c.unknown})
			assert.Equal(t, c.code, sloctl(t, "", line+" --gate").code)
		})
	}
}
