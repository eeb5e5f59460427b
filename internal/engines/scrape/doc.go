// Package scrape reassembles engines' scrapes from however many batches they came in, tells restarts
// from stale scrapes, and hands on what each whole scrape has added. It reads explicit and exponential histograms,
// cumulative or delta.
//
// An engine's first scrape is only a baseline, unless the engine was born in the last minute and after counting
// began. A counter that appears later is counted whole, because engines add a series when they first use it. If it
// exceeds what the e2e histogram has gained, it was only missing from earlier scrapes, and is a baseline too.
//
// A point is left out if it is a stale marker or NaN, if its buckets do not add up, or if it is repeated or older than
// what was counted. The next valid point includes its counts. A whole scrape is left out if it is stale, and the lower
// bound is then withheld; restart.go tells that from a restart. After a lost delta, or HTTP counters that some scrapes
// lack, the count of abandoned requests starts afresh.
//
// An engine that comes under two sets of labels counts twice. twins.go only warns of it.
package scrape
