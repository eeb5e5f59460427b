package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachRoleHasAStoredName(t *testing.T) {
	for role := range NumRoles {
		parsed, _ := ParseRole(role.String())
		assert.NotEmpty(t, role.String())
		assert.Equal(t, role, parsed)
	}
}

func TestEachSourceHasANameAndMetricsOfItsOwn(t *testing.T) {
	catalog := NewCatalog(Options{})
	require.LessOrEqual(t, MaxDeclared+len(builtIn), 64, "a sourceSet has a bit for each")
	for _, s := range builtIn {
		require.NotEmpty(t, s.Name)
		assert.Same(t, s, catalog.Named(s.Name))
		assert.Equal(t, s.readClientSpan != nil || s.refineSpan != nil, len(s.marks) > 0, "%s reads spans only if it has marks", s.Name)
		for _, prefix := range s.prefixes {
			for _, row := range s.metrics {
				assert.Same(t, s, catalog.Metric(prefix+row.name).Source, prefix+row.name)
			}
		}
	}
}
