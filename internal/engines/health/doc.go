// Package health tells whether an engine serves, when no engine of a group does, and how many requests that turns away.
// Its times are those of scrapes, in Unix nanoseconds.
//
// One failed scrape is no outage, but a restart of the only engine is one, however short. The time between two pods
// is no outage if the scrapes leave no room for one: one interval, or two and a half where no birth time is known.
//
// Nobody counts the requests that reach a dead engine, so they are estimated. The rate is the highest of the five
// minutes before the outage, the minute before, the outage itself and the minute after. The estimate is that rate
// times the outage's length, plus a margin for chance, less the requests that were counted in it. It cannot see a
// surge that begins and ends within the outage. A group that was idle turns nobody away.
package health
