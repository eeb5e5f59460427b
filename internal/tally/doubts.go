package tally

// Doubt is a reason why counts from metrics may be too low, by an amount that cannot be known.
type Doubt uint8

// The doubts.
const (
	SeveralPrompts Doubt = iota
	StaleScrapes
	UnclearRestart
	UnmatchedScrapes
	TooManySeries
	GatewayLosses
	TwoGateways
	NumDoubts
)

var doubts = [NumDoubts]struct{ column, why string }{
	SeveralPrompts: {"several prompts", "the engines finished more calls than their server answered, as when a call has several prompts, and that hides abandoned requests"},
	StaleScrapes: {
		"stale scrapes",
		"some scrapes have lower counts than the one before with no sign of a restart, and were left out; if one engine is scraped twice, scrape it once; if they are of several servers, scrape each one itself, or give each a folder of its own",
	},
	UnclearRestart:   {"unclear restart", "an engine's counts fell, which was taken for a restart, and what it did just before is not known"},
	UnmatchedScrapes: {"unmatched scrapes", "the HTTP counters and the engines' counts did not always cover the same time, and abandoned requests were not counted then"},
	TooManySeries:    {"too many series", "an engine or a gateway has too many series for one model, and the rest were left out; drop labels that are not needed"},
	GatewayLosses:    {"gateway losses", "a gateway refused or failed requests, which only a policy with client criteria alone counts"},
	TwoGateways:      {"two gateways", "two kinds of gateway count for one policy, so a request that passes through both counts twice; pick one with match"},
}

func (d Doubt) String() string { return doubts[d].why }

// OfGateway reports whether the doubt says nothing of any engine.
func (d Doubt) OfGateway() bool { return d == GatewayLosses || d == TwoGateways }
