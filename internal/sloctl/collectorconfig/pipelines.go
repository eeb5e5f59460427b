package collectorconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
)

// wiring is what the pipelines bring to a component, and take from it.
type wiring struct{ takesRequests, takesMetrics, emitsMetrics bool }

// kinds has the sections that may hold slo, and the lists of a pipeline that lead into it and out of it.
var kinds = []struct{ section, input, output string }{
	{"processors", "processors", "processors"},
	{"connectors", "exporters", "receivers"},
}

func isSLO(id string) bool { return id == "slo" || strings.HasPrefix(id, "slo/") }

// componentKeys lists the slo components that a pipeline uses, or all if none does.
func componentKeys(conf *confmap.Conf) (keys []string, wirings map[string]wiring) {
	var all []string
	pipelines, _ := conf.Get("service::pipelines").(map[string]any)
	wirings = map[string]wiring{}
	for _, kind := range kinds {
		components, _ := conf.Get(kind.section).(map[string]any)
		for _, id := range slices.Sorted(maps.Keys(components)) {
			if !isSLO(id) {
				continue
			}
			key := kind.section + confmap.KeyDelimiter + id
			all = append(all, key)
			var w wiring
			for name, pipeline := range pipelines {
				isMetrics := strings.HasPrefix(name, "metrics")
				isInput := lists(pipeline, kind.input, id)
				w.takesRequests = w.takesRequests || (isInput && !isMetrics)
				w.takesMetrics = w.takesMetrics || (isInput && isMetrics)
				w.emitsMetrics = w.emitsMetrics || (isMetrics && lists(pipeline, kind.output, id))
			}
			if w.takesRequests || w.takesMetrics {
				keys = append(keys, key)
				wirings[key] = w
			}
		}
	}
	if len(keys) > 0 {
		return keys, wirings
	}
	for _, key := range all {
		wirings[key] = wiring{takesRequests: true, takesMetrics: true, emitsMetrics: true}
	}
	return all, wirings
}

func lists(pipeline any, list, id string) bool {
	fields, _ := pipeline.(map[string]any)
	return slices.ContainsFunc(config.ListOf(fields[list]), func(item any) bool { return fmt.Sprint(item) == id })
}
