package capacity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/eval"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestMoreEnginesInTheScrapesThanInTheSpansIsAWarning(t *testing.T) {
	p, err := policy.ParseFlags([]string{"server.e2e:1000"})
	require.NoError(t, err)
	for scraped, warns := range map[int]bool{2: false, 3: true} {
		got := Of([]*eval.Evaluation{{
			Policy: p, Population: eval.EngineFinished, Figures: tally.Figures{Requests: tally.NewRequests(p)},
			EnginesScraped: scraped, Samples: eval.Samples{Requests: []eval.Sample{{Resource: 1}, {Resource: 2}}},
		}})
		assert.Equal(t, warns, strings.Contains(fmt.Sprint(got[0].Warnings), "service.instance.id"), scraped)
	}
}
