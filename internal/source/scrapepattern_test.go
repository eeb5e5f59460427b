package source

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheScrapePatternKeepsWhatIsReadAndDropsTheRest(t *testing.T) {
	catalog := NewCatalog(Options{})
	keeps := regexp.MustCompile("^(?:" + catalog.ScrapePattern() + ")$")
	for name, metric := range catalog.metrics {
		if metric.Source.Relayed {
			continue
		}
		assert.Regexp(t, keeps, name)
		if metric.Role.IsHistogram() && metric.Part == Whole {
			for _, part := range []string{"_bucket", "_count", "_sum"} {
				assert.Regexp(t, keeps, name+part)
			}
		}
		for _, sign := range metric.Source.Labels.signs {
			assert.Regexp(t, keeps, sign)
		}
	}
	for _, unread := range []string{"vllm:request_prefill_time_seconds_bucket", "vllm:cache_config_info", "python_gc_collections_total"} {
		assert.NotRegexp(t, keeps, unread)
	}
}
