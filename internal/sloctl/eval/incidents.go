package eval

import "github.com/otelcol-slo/otelcol-slo/internal/sloctl/incidents"

// Incident is a spell of misses, and what it cost.
type Incident struct {
	incidents.Incident
	// BudgetShare is the share of the period's error budget that it spent; nil without a budget.
	BudgetShare *float64
}
