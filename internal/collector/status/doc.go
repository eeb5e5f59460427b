// Package status says whether the policies are being met right now, as JSON and as a web page. It only reads.
// Package assess decides every state.
//
// Spans and engines share a row only where they surely cover the same requests; see [assess.Pairs].
// Engine health belongs to a group, so policies that share a group share its health.
// A target that has never answered a scrape is not known to be an engine, so it is not shown as down.
//
// A timeline covers the shortest window at first, and a longer one, of up to an hour, as its group ages.
// A group remembers the trace ids of its last five misses, but not across a restart.
package status
