package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/otelcol-slo/otelcol-slo/internal/config"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/promapi"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// ErrNoPolicy is input that needs a policy, when none was given.
var ErrNoPolicy = errors.New("give a policy with --slo, --goodput, --slo-file or --config; only a Stormlog artifact can bring its own")

// Options say how to judge.
type Options struct {
	// Config has the settings; its own policies are not read.
	Config *config.Config
	// Policies may be empty if the input brings its own policy. Sources says where each came from.
	Policies []config.CompiledPolicy
	Sources  []string
	// Target stands in where an artifact's own policy has no joint target.
	Target float64
	// Expected are the dimensions that some request of each policy should have.
	Expected []string
	// KeepSamples holds every request in memory.
	KeepSamples bool
	// Server, if it is set, is read in place of paths.
	Server *promapi.Client
	// KeepShapes lets Evaluation.Under judge the requests by other limits. Requests whose latencies round alike are kept as one.
	KeepShapes bool
	// ReadCounts also reads what Collectors have counted of the policies, where the server holds that.
	ReadCounts bool
	// From and To limit the judgement to a period.
	From, To Time
	// Explain finds what the misses share and the confidence of percentiles, and warns of pooled runs.
	Explain bool
	// Follow keeps the counts over time, for the days and the burn-down.
	Follow bool
	// Each is told of every judgement, if it is set.
	Each func(*policy.Policy, *tally.Judged)
	// Logger takes the warnings of the live packages.
	Logger *zap.Logger
}

// RefuseSliding returns an error for a policy that only makes sense live.
func RefuseSliding(p *policy.Policy) error {
	if p.SlidingSeconds == 0 {
		return nil
	}
	return fmt.Errorf("policy %q has a sliding interval, but a recorded run is judged as a whole: use measured_window, or the Collector", p.Name)
}

// SetTarget gives a policy the joint target of the command line, unless it has its own.
func SetTarget(p *policy.Policy, target float64, warn func(string)) {
	if p.Target = cmp.Or(p.Target, target); target != 0 && p.Target != target {
		warn(fmt.Sprintf("policy %s keeps its own target of %v: --target is for policies that have none", p.Name, p.Target))
	}
}

// About begins a message with the name of its policy. The limits of flags have none that the user knows, so alone they go without.
func (o *Options) About(p *policy.Policy, message string) string {
	if len(o.Policies) == 1 && slices.Equal(o.Sources, []string{"flags"}) && o.Policies[0].Policy == p {
		return message
	}
	return "policy " + p.Name + ": " + message
}
