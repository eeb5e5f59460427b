// Package explain finds what the misses of a run share. Times are Unix nanoseconds.
//
// A suspect is something that the misses had more often than the requests that met the policy. Only requests with a span
// or a record are examined. The candidates are these:
//
//   - The ranges of prompt and answer lengths above or below a boundary.
//   - The engine's load, from a power of two up. It counts the spans of the same resource that some policy took. Where a
//     single engine lost requests, its gauges fill in the rest; in a fleet, the count is then too low.
//   - Attributes with few values, unless they look like content, an id or a result (see attributes.go).
//
// A suspect needs a difference of five percentage points that chance does not explain. It must either hold all through
// the run, or all but vanish when the misses are shifted in time. In seeded runs with no real difference, with and without
// bursts, about one run in twenty or fewer names a suspect. That rate is for each policy and group.
package explain
