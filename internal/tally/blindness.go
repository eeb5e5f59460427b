package tally

// Blindness is why a Collector sees no engine.
type Blindness uint8

// The causes. All after OnlySpans are those of a Collector that is meant to scrape.
const (
	NotBlind Blindness = iota
	// OnlySpans may be just what was meant.
	OnlySpans
	// NoTargets is also what forbidden discovery looks like: the Prometheus receiver only logs a refusal.
	NoTargets
	TargetsFail
	TargetsAreNoEngines
)
