// Package eval judges recorded runs, with the packages that judge live ones.
//
// # Suspects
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
//
// # The limit that was reached
//
// Its confidence interval is wider where slow requests come in bursts. In seeded runs it was wrong in at most one run of
// ten, even with long bursts. The exception is a run with only a handful of abrupt bursts, which may not show how long they
// can last: there it was wrong in about one run of six.
//
// # The Collectors' counts
//
// Where a server holds slo.offered.requests, package collected reads it, and it replaces the histograms' bounds. It is not
// used if its total differs from the engines' by over 10%. A smaller difference widens the bounds, which are never above the
// histograms' upper one. With no engine metrics the counts stand alone, so any doubt about them leaves the gate undecided.
//
// # Memory
//
// For a million vLLM spans, as OTLP JSON on standard input with two criteria, the peak resident memory was 236 MB. Without
// the short records that suspects and intervals need, it was 97 MB. For a week of one vLLM's scrapes, 15 s apart, it was 112 MB.
package eval
