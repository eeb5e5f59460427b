package collector

import (
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
)

// emitting is the components of this process that emit metrics. Processors and connectors have
// factories of their own, so there is no narrower place from which to see them all.
var emitting emitters

type emitters struct {
	mu    sync.Mutex
	cores []*core
}

// add warns if another component has a policy of the same name. Nothing in a series tells the two apart.
func (e *emitters) add(c *core) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, other := range e.cores {
		if other.name() == c.name() || other.instanceID() != c.instanceID() {
			continue // It is another Collector's, in one program.
		}
		for _, cp := range c.policies {
			if slices.ContainsFunc(other.policies, func(theirs config.CompiledPolicy) bool { return theirs.Name == cp.Name }) {
				c.logger.Warn("Two components emit metrics for one policy name, so their series are identical and a backend mixes them up; rename one policy, or send each to a backend of its own",
					zap.String("policy", cp.Name), zap.String("other_component", other.name()))
			}
		}
	}
	e.cores = append(e.cores, c)
}

func (e *emitters) remove(c *core) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cores = slices.DeleteFunc(e.cores, func(other *core) bool { return other == c })
}

func (c *core) name() string {
	return strings.ToLower(c.settings.Kind.String()) + " " + c.settings.ID.String()
}
