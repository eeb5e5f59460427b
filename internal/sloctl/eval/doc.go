// Package eval judges recorded runs, with the packages that judge live ones.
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
