package selector

import (
	"context"
	"fmt"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/contexts/ottlspan"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Conditions are one policy's OTTL conditions. One that holds is enough.
type Conditions []*ottl.Condition[*ottlspan.TransformContext]

// ParseConditions compiles OTTL conditions in the span context.
func ParseConditions(texts []string, settings component.TelemetrySettings) (Conditions, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	functions := ottlfuncs.StandardConverters[*ottlspan.TransformContext]()
	isRoot := ottlfuncs.NewIsRootSpanFactory()
	functions[isRoot.Name()] = isRoot
	parser, err := ottlspan.NewParser(functions, settings, ottlspan.EnablePathContextNames())
	if err != nil {
		return nil, err
	}
	return parser.ParseConditions(texts)
}

// Hold reports whether any condition is true of the span. One that cannot be
// evaluated is false, and its error is returned beside the answer.
func (c Conditions) Hold(ctx context.Context, resource ptrace.ResourceSpans, scope ptrace.ScopeSpans, span ptrace.Span) (holds bool, err error) {
	item := ottlspan.NewTransformContext(resource, scope, span)
	defer item.Close()
	defer func() {
		// Converters run on whatever a sender puts in a span.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("condition panicked: %v", cause)
		}
	}()
	for _, condition := range c {
		result, evalErr := condition.Eval(ctx, item)
		if evalErr != nil {
			err = evalErr
		} else if result {
			return true, err
		}
	}
	return false, err
}
