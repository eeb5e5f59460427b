package sloctl

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReachedFromHistogramsIsTheLeastBoundaryThatHolds(t *testing.T) {
	for _, c := range []struct {
		run, key            string
		target, want, below float64
	}{
		{"gpu-day", "server.ttft", 0.99, 500, 250},
		{"gpu-day", "server.itl", 0.99, 150, 100},
		{"gpu-incident", "server.ttft", 0.6, 2500, 1000}, // A quarter of its requests were lost.
	} {
		line := func(ms float64) string {
			return fmt.Sprintf("eval --slo %s:%v --target %v @captures/%s/scrapes", c.key, ms, c.target, c.run)
		}
		reached := "details/reached/" + c.key
		expect(t, sloctl(t, "", line(1000)+" --json").objects(t)[0], fields{reached + "/value_ms": c.want, reached + "/bucket_boundary": true, reached + "/lower_ms": nil})
		assert.Contains(t, sloctl(t, "", line(1000)).stdout, fmt.Sprintf("%v ms (a bucket boundary)", c.want))
		if c.key != "server.itl" { // A share of gaps cannot pass a joint target.
			assert.Equal(t, exitOK, sloctl(t, "", line(c.want)+" --gate").code, c)
			assert.NotEqual(t, exitOK, sloctl(t, "", line(c.below)+" --gate").code, c)
		}
	}
	lost := sloctl(t, "", "eval --json --slo server.ttft:500 @captures/gpu-incident/scrapes").objects(t)[0]
	expect(t, lost, fields{"details/reached/server.ttft/value_ms": nil, "details/reached/server.ttft/bucket_boundary": false})
}
