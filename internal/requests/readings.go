package requests

import (
	"cmp"
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

// New returns an intake for the policies. sloctl may have policies from components that read telemetry
// differently. Each such reading gets an intake of its own, which the first one calls.
func New(cfg *config.Config, policies []config.CompiledPolicy, options Options) *Intake {
	var readings []*config.Config
	takers := map[*config.Config]selector.PolicySet{}
	for i, cp := range policies {
		reading := cmp.Or(cp.Reading, cfg)
		if takers[reading] == 0 {
			readings = append(readings, reading)
		}
		takers[reading] |= selector.Only(i)
	}
	if len(readings) == 0 {
		return newIntake(cfg, nil, 0, options)
	}
	var first *Intake
	for _, reading := range readings {
		in := newIntake(config.WithReading(cfg, reading), policies, takers[reading], options)
		if first == nil {
			first = in
			options.Finished = nil // A request ends once.
		} else {
			first.others = append(first.others, in)
		}
	}
	return first
}

// Traces judges every request span of a batch.
func (in *Intake) Traces(ctx context.Context, traces ptrace.Traces, now time.Time) Results {
	return in.inEachReading(func(in *Intake) Results { return in.traces(ctx, traces, now) })
}

// Logs judges every log record of a batch that describes a request.
func (in *Intake) Logs(logs plog.Logs, now time.Time) Results {
	return in.inEachReading(func(in *Intake) Results { return in.logs(logs, now) })
}

func (in *Intake) inEachReading(read func(*Intake) Results) Results {
	results := read(in)
	for _, other := range in.others {
		other.Describe = in.Describe
		more := read(other)
		results.Judged = max(results.Judged, more.Judged)
		results.Duplicate = max(results.Duplicate, more.Duplicate)
		results.ConditionErrors += more.ConditionErrors
		results.OfEngines = results.OfEngines || more.OfEngines
	}
	return results
}
