package stored

// Target is the baselines of the engines that share a resource.
type Target struct {
	// Resource is a hash of the resource's attributes.
	Resource uint64
	Engines  []Engine
	// Server has the series that are of no one engine.
	Server *Engine
	// HTTP is nil without the HTTP counters.
	HTTP *HTTPRule
}

// Engine is the last that was counted of one engine.
type Engine struct {
	Source string
	// Labels is a hash of the labels that name the engine, and Wanted has the attributes that chose its policies and group.
	Labels uint64
	Wanted map[string]string
	// LastSeen is by the Collector's clock, and the other times by the scrapes'.
	LastSeen, At, PreviousAt, RestartedAt, Interval int64
	Scrapes                                         int
	Series                                          []Series
	Births                                          []Birth
	// Levels are the gauges that had a value, by role.
	Levels map[string]float64
	// Behind is, by role, how many ended requests another role's series had shown first.
	Behind map[string]float64
	// TTFTOpen is the first tokens whose requests have neither ended nor been counted as left.
	TTFTOpen float64
	// TTFTMark is what the first releases kept instead: the TTFT count less the e2e count, less that. A mark of 0 reads as nil.
	TTFTMark *float64
	// TTFTShown is the leavers by that rule that wait for the next scrape to confirm them, and TTFTNoted those whose reason has been looked for.
	TTFTShown, TTFTNoted float64
	// WithToken is the requests that had a first token, and had not ended.
	WithToken float64
	Health    Health
	// Name and Held are missing from the state of the first releases.
	Name string
	Held Held
}

// Held is what an engine's gauges showed at the scrape At, and what that proves. MovedAt is when they last changed, or it made a token.
type Held struct {
	At, MovedAt    int64
	Shown, Running float64
	// LeftAtStop is the clients that left about MovedAt, and LeftSinceMoved those that left after.
	// Parked is the requests that wait for something other than the engine.
	LeftAtStop, LeftSinceMoved, Parked float64
	// Holders is the requests that had a first token and no end when the last token came.
	Holders float64
	// Doubtful is the part of Shown that may only linger in the gauges.
	Doubtful float64
	// Choices is the most choices (the parameter n) that a call has had.
	Choices float64
	// Started is an upper bound on the held requests that have a first token, and Departed on all that are no longer held.
	Started, Departed float64
	Marks             []Mark
}

// Mark is how many requests had certainly arrived by a time, on the scale of Departed.
type Mark struct {
	At      int64
	Arrived float64
}

// Series is the last point of a counter or histogram.
type Series struct {
	Role    string
	Variant uint64
	// Rank says which of the source's names for the role it came under.
	Rank                  int
	At, PreviousAt, Start int64
	Total                 float64
	Delta, StartIsSenders bool
	// Buckets are those that are not empty. A counter has one, with infinite bounds.
	Buckets []HistogramBucket
}

// HistogramBucket counts the observations above Lower and up to Upper, in seconds.
type HistogramBucket struct{ Lower, Upper, Count float64 }

// Birth is the _created of a series.
type Birth struct {
	Role    string
	Variant uint64
	Rank    int
	Created float64
}

// Health is whether an engine served. At is 0 for one that has none.
type Health struct {
	State                               string
	At, ProgressAt, KnownUntil, AliveAt int64
	// Stuck is no longer written. It stays so that its name is not used again.
	Holding, Stuck bool
	FailedScrapes  int
	// AnsweredAt is the last scrape that it answered, and WaitedAt the last that showed a client leaving after a wait.
	AnsweredAt, WaitedAt int64
	// Gone is true if it was removed, and Lost if the requests which it held have been counted as killed.
	Gone, Lost bool
}

// HTTPRule is where the count of abandoned requests by the HTTP counters stood.
type HTTPRule struct {
	At      int64
	Engines int
	// Gap is how far the responses less the calls were above what had been counted; it may be negative.
	Gap, Skew, WithToken float64
	// Batched is no longer written. It stays so that its name is not used again.
	Batched bool
	// Shown is the part of Gap that waits for a second scrape, and Early the part whose requests may still be held.
	// Noted is the most that has been shown and not yet counted.
	Shown, Early, Noted float64
	// HeldAtStart is the requests of the first scrape whose responses may have been counted before it.
	HeldAtStart float64
	// AnswersEarly is true if the server has answered a call that was still held, and MostlyEarly if it mostly does.
	AnswersEarly, MostlyEarly bool
}

// Availability is where the count of one group's outages stood. Policy is "" for that of all its engines.
type Availability struct {
	Policy, Selection, Group string
	CountedUntil, Interval   int64
	// Served and PrefillServed are the starts and ends of the stretches that are known and not yet counted.
	Served, PrefillServed [][2]int64
	NeedsPrefill          bool
	// Traffic has the latest arrivals.
	Traffic []Traffic
	// Outages are those whose losses are not yet final.
	Outages []Outage
}

// Traffic is the requests that arrived in a short stretch of time, those of them at serving engines, and those engines' seconds.
type Traffic struct {
	Start                           int64
	Arrived, ArrivedServed, Serving float64
}

// Outage is time in which no engine of a group served. End is 0 while it goes on.
type Outage struct {
	Start, End int64
	// Rate is the requests a second around it, from a Sample of so many.
	Rate, Sample float64
	// Arrived were counted in it. Expected and Found are what has been added to the counts for it.
	Arrived, Expected, Found float64
}
