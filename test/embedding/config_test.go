package embedding_test

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-slo/otelcol-slo/sloconnector"
	"github.com/otelcol-slo/otelcol-slo/sloprocessor"
)

// internalTypes adds to found each type under t that an importer can name only through an alias.
func internalTypes(t reflect.Type, found map[reflect.Type]bool) {
	if found[t] {
		return
	}
	if strings.Contains(t.PkgPath()+"/", "/internal/") {
		found[t] = true
	}
	switch t.Kind() {
	case reflect.Map:
		internalTypes(t.Key(), found)
		internalTypes(t.Elem(), found)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		internalTypes(t.Elem(), found)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				internalTypes(field.Type, found)
			}
		}
	}
}

func TestEveryTypeInConfigHasAPublicName(t *testing.T) {
	for name, public := range map[string][]reflect.Type{
		"sloprocessor": {
			reflect.TypeFor[sloprocessor.Config](),
			reflect.TypeFor[sloprocessor.Policy](),
			reflect.TypeFor[sloprocessor.Criterion](),
			reflect.TypeFor[sloprocessor.Source](),
			reflect.TypeFor[sloprocessor.SpanField](),
			reflect.TypeFor[sloprocessor.MetricField](),
			reflect.TypeFor[sloprocessor.Dedupe](),
			reflect.TypeFor[sloprocessor.Join](),
			reflect.TypeFor[sloprocessor.Detail](),
			reflect.TypeFor[sloprocessor.Temporality](),
			reflect.TypeFor[sloprocessor.Evidence](),
		},
		"sloconnector": {
			reflect.TypeFor[sloconnector.Config](),
			reflect.TypeFor[sloconnector.Policy](),
			reflect.TypeFor[sloconnector.Criterion](),
			reflect.TypeFor[sloconnector.Source](),
			reflect.TypeFor[sloconnector.SpanField](),
			reflect.TypeFor[sloconnector.MetricField](),
			reflect.TypeFor[sloconnector.Dedupe](),
			reflect.TypeFor[sloconnector.Join](),
			reflect.TypeFor[sloconnector.Detail](),
			reflect.TypeFor[sloconnector.Temporality](),
			reflect.TypeFor[sloconnector.Evidence](),
		},
	} {
		found := map[reflect.Type]bool{}
		internalTypes(public[0], found)
		assert.GreaterOrEqual(t, len(found), len(public), "the walk reaches every listed type")
		for _, named := range public {
			delete(found, named)
		}
		for unnamed := range found {
			t.Errorf("%v has no public name: add it to internal/config/aliases, and list it under %s in this test", unnamed, name)
		}
	}
}

func TestConstantsMeanWhatTheirYAMLValuesDo(t *testing.T) {
	for _, c := range []struct {
		detail, temporality string
		details             []sloprocessor.Detail
		temporalities       []sloprocessor.Temporality
	}{
		{
			"verdict", "cumulative",
			[]sloprocessor.Detail{sloprocessor.DetailVerdict, sloconnector.DetailVerdict},
			[]sloprocessor.Temporality{sloprocessor.TemporalityCumulative, sloconnector.TemporalityCumulative},
		},
		{
			"full", "delta",
			[]sloprocessor.Detail{sloprocessor.DetailFull, sloconnector.DetailFull},
			[]sloprocessor.Temporality{sloprocessor.TemporalityDelta, sloconnector.TemporalityDelta},
		},
	} {
		var cfg sloprocessor.Config
		require.NoError(t, confmap.NewFromStringMap(map[string]any{"detail": c.detail, "temporality": c.temporality}).Unmarshal(&cfg))
		assert.Equal(t, []sloprocessor.Detail{cfg.Detail, cfg.Detail}, c.details)
		assert.Equal(t, []sloprocessor.Temporality{cfg.Temporality, cfg.Temporality}, c.temporalities)
	}
}

func TestGoDocShowsEachFieldOfConfigUnderItsComment(t *testing.T) {
	for _, component := range []string{"sloprocessor", "sloconnector"} {
		output, err := exec.Command("go", "doc", "../../"+component, "Config").CombinedOutput()
		require.NoError(t, err, string(output))
		for field := range reflect.TypeFor[sloprocessor.Config]().Fields() {
			if field.IsExported() {
				assert.Regexp(t, `// .+\n\s+`+field.Name+` .*mapstructure`, string(output), "run make generate")
			}
		}
	}
}

func TestOneConfigServesBothComponents(t *testing.T) {
	assert.IsType(t, &sloprocessor.Config{}, sloconnector.NewFactory().CreateDefaultConfig())
}
