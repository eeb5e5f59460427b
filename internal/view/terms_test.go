package view

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheTermsInUseAreExplained(t *testing.T) {
	assert.Equal(t, "TTFT is the time to the first token.", Explain("server.ttft", "client.ttft", "a title"))
	assert.Empty(t, Explain("server.queue"))
}

func TestTheCriteriaTableNeverRoundsAMissUpToItsTarget(t *testing.T) {
	share := 0.98996
	table := CriteriaTable([]Criterion{{Key: "server.tpot", Limit: "50 ms", Attainment: &Bounds{&share, share}, Target: 0.99}})
	assert.Equal(t, [][]string{{"server.tpot", "50 ms", "98.996% (target 99%)"}}, table.Rows)
}
