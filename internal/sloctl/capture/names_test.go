package capture_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/capture"
)

type object = map[string]any

// resourcesIn returns each server's resource. A name with TIME in it stands for two scrapes.
func resourcesIn(t *testing.T, files map[string]string) (resources []object) {
	root := filepath.Join(t.TempDir(), "run")
	for name, text := range files {
		for _, at := range []string{"1790000000", "1790000015"} {
			path := filepath.Join(root, strings.ReplaceAll(name, "TIME", at))
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	var scrapes []*capture.Scrape
	require.NoError(t, (&capture.Reader{Scrape: func(s *capture.Scrape) { scrapes = append(scrapes, s) }}).Read(root))
	for s, err := range capture.Snapshots(capture.Order(scrapes, time.Now(), time.Now(), func(string) {})) {
		require.NoError(t, err)
		if s.Time.Unix() == 1790000000 {
			resources = append(resources, s.Metrics.ResourceMetrics().At(0).Resource().Attributes().AsRaw())
		}
	}
	return resources
}

func TestAnEngineIsNamedByItsFolderAndTakesTheResourceOfTheSpansBesideIt(t *testing.T) {
	const (
		id    = "service.instance.id"
		model = "gen_ai.request.model"
		page  = "vllm:request_success_total{model_name=\"m\"} 1\n"
	)
	span := func(resource, attributes string) string {
		return fmt.Sprintf(`{"name":"llm_request","resource":{%s},"attributes":{%s}}`+"\n", resource, attributes)
	}
	named := span(`"service.instance.id":"prefill","zone":"z"`, "")
	for claim, c := range map[string]struct {
		files map[string]string
		want  []object
	}{
		"a folder, or the parent of scrapes": {
			map[string]string{"pod0/TIME": page, "pod1/scrapes/TIME": page}, []object{{id: "pod0"}, {id: "pod1"}},
		},
		"more of the path only where needed": {
			map[string]string{"a/pod/TIME": page, "b/pod/TIME": page, "b/other/TIME": page}, []object{{id: "a/pod"}, {id: "b/pod"}, {id: "other"}},
		},
		"series of names, which take nothing from spans": {
			map[string]string{"pod-a_TIME.prom": page, "TIME-pod-b.prom": page, "spans": named}, []object{{id: "pod-a"}, {id: "pod-b"}},
		},
		"series that differ only in their extensions": {
			map[string]string{"a_TIME.prom": page, "a_TIME.txt": page}, []object{{id: "a#1"}, {id: "a#2"}},
		},
		"spans beside, and not those above": {
			map[string]string{"a/scrapes/TIME": page, "a/spans": named, "b/TIME": page, "spans": named}, []object{{id: "prefill", "zone": "z"}, {id: "b"}},
		},
		"only what all spans share": {
			map[string]string{"TIME": page, "one": named, "two": span(`"service.instance.id":"decode","zone":"z"`, "")}, []object{{id: "run", "zone": "z"}},
		},
		"one id for two engines names neither": {
			map[string]string{"a/TIME": page, "a/spans": named, "b/TIME": page, "b/spans": named}, []object{{id: "a", "zone": "z"}, {id: "b", "zone": "z"}},
		},
		"nor does another engine's folder": {
			map[string]string{"a/TIME": page, "a/spans": named, "prefill/TIME": page}, []object{{id: "a", "zone": "z"}, {id: "prefill"}},
		},
		"the model of all spans keeps the scrapes with them": {
			map[string]string{"TIME": page, "spans": span(`"gen_ai.request.model":"/models/m"`, "")}, []object{{id: "run", model: "/models/m"}},
		},
		"a model that a span overrides does not": {
			map[string]string{"TIME": page, "spans": span(`"gen_ai.request.model":"base"`, `"gen_ai.request.model":"m"`)}, []object{{id: "run"}},
		},
		"scrapes of two models keep their labels": {
			map[string]string{"TIME": page + strings.Replace(page, `"m"`, `"n"`, 1), "spans": span(`"gen_ai.request.model":"m"`, "")}, []object{{id: "run"}},
		},
	} {
		assert.ElementsMatch(t, c.want, resourcesIn(t, c.files), claim)
	}
}
