package promrules

import (
	"fmt"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
	"github.com/otelcol-slo/otelcol-slo/internal/sloctl/collectorconfig"
)

// For returns the options with what a Collector's configuration settles.
func (o Options) For(c *collectorconfig.Collector) Options {
	o.IgnoreStopped = c.Config.IgnoreStopped
	o.Traced = true
	o.Dimensions = nil
	for _, use := range c.Uses {
		o.Dimensions = append(o.Dimensions, use.Dimensions...)
		o.Traced = o.Traced && use.TakesRequests
	}
	slices.Sort(o.Dimensions)
	o.Dimensions = slices.Compact(o.Dimensions)
	return o
}

// Warnings names the alerts that a Collector with this configuration can never fire.
func Warnings(c *collectorconfig.Collector) (warnings []string) {
	const engineAlerts = "SLOOutage, SLOEngineStalled, SLOEngineDown, SLOEngineSlow and SLORequestsOverdue"
	var takesEngines bool
	for _, p := range c.Policies {
		use := c.Uses[p.Name]
		takesEngines = takesEngines || use.TakesEngines
		hasTarget := p.Target != 0 || slices.ContainsFunc(p.Criteria, func(c policy.Criterion) bool { return c.Target != 0 })
		switch {
		case p.Component != "": // An earlier component has it too.
		case !use.EmitsMetrics:
			warnings = append(warnings, fmt.Sprintf("policy %q is in no metrics pipeline, so this Collector can fire no alert for it", p.Name))
		case !hasTarget:
			warnings = append(warnings, fmt.Sprintf("policy %q has no attainment_target, so it has no error budget and its burn alerts can never fire", p.Name))
		}
	}
	switch {
	case !c.ReceivesMetrics:
		warnings = append(warnings, "no metrics reach slo, so "+engineAlerts+" can never fire unless another Collector scrapes the engines")
	case !takesEngines:
		warnings = append(warnings, "no policy reads the engines' metrics, which takes a server criterion and no conditions, so SLORequestsOverdue and SLOEngineSlow can never fire")
	}
	return warnings
}
