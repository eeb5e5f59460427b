// Package status says whether the policies are being met right now, as JSON and as a web page. It only reads.
// Package assess decides every state.
//
// A policy has the worst state of its groups and of their sum, and idle groups are left out. One failed scrape changes no state.
// Beside a target that lies between the bounds even without stop buttons, these put a group at risk:
//   - A criterion cannot be measured, some gaps break server.itl, or any number of requests may have gone uncounted.
//   - Over a quarter of the requests were abandoned, or clients left and nothing finished.
//   - Over a tenth of the spans are missing, though some come.
//   - Spans come while the scrapes fail or have stopped, or an engine may be stalled.
//   - The group was idle, and no engine has served for under five minutes. After that it is failing.
//   - Prefill and decode run on separate engines, and prefill is not set.
//   - It is the overflow group.
//
// A replica's name is its pod's, or else its service.instance.id or address. A data-parallel rank follows a slash.
//
// Spans and engines share a row only where they surely cover the same requests; see [assess.Pairs].
// Engine health belongs to a group, so policies that share a group share its health.
// A target that has never answered a scrape is not known to be an engine, so it is not shown as down.
// No state fails the Collector's health check, since a restart would not help.
//
// A timeline covers the shortest window at first, and a longer one, of up to an hour, as its group ages.
// A group remembers the trace ids of its last five misses, but not across a restart.
package status
