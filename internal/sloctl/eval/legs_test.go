package eval

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestOnlyOneTokenEnginesBesideDecodersAreTakenForPrefill(t *testing.T) {
	oneToken, decoder := output{100, 50_000, 100}, output{100, 50_000, 8_000}
	for name, c := range map[string]struct {
		engines map[string]output
		want    []string
	}{
		"prefill and decode":          {map[string]output{"p": oneToken, "d": decoder}, []string{"p"}},
		"two that share the prefills": {map[string]output{"p": {20, 10_000, 20}, "q": {80, 40_000, 81}, "d": decoder}, []string{"p", "q"}},
		"a classifier's replicas":     {map[string]output{"a": oneToken, "b": oneToken}, nil},
		"embeddings":                  {map[string]output{"a": {100, 50_000, 0}, "d": decoder}, nil},
		"a spare that answers probes": {map[string]output{"spare": {100, 500, 100}, "d": decoder}, nil},
		"too few to tell":             {map[string]output{"p": {19, 50_000, 19}, "d": decoder}, nil},
	} {
		assert.Equal(t, c.want, outputs{{}: c.engines}.prefillEngines(tally.GroupID{}), name)
	}
}
