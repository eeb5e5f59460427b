// Package compare tells whether one recorded run is worse than another, and presents the answer.
//
// # Method
//
// Load explains most of a latency's wander. For each request, the package measures its own lengths and the tokens that
// arrived before and during its life. It fits the logarithm of each latency to those measures within each run, and moves
// both runs to the same load. The change that is left is "like for like", and the verdict rests on it.
//
// Requests that run together share a batch and a queue, so a slow spell is one event and not a hundred. The slow waves in
// what is left give the number of independent requests that a run is worth. Lost requests get their noise in the same
// way, from the scrapes. A share then has a Clopper-Pearson interval and a percentile has Woodruff's, both at 95%. The
// changes of all figures and groups share one 5% risk (Bonferroni), so more groups need longer runs. Nothing is random:
// the same input gives the same output.
//
// # Limits
//
//   - An overload or a single burst of misses is little evidence, unless both runs had the same arrivals.
//   - A run with no miss shows no spells, so its outcomes are taken as independent. That interval may be too narrow.
//   - Where each group has its own engines, the spells of its misses stand in for those of its losses.
//   - If the scrapes do not tell the groups apart, each group is charged with the losses and outages of all.
//   - Every request is held in memory. A million spans (half in each run, flat JSON lines, two criteria) took 18 s of
//     CPU time and 202 MiB at the peak, on a busy machine with two cores.
//
// # Accuracy
//
// These are the verdicts on 100 pairs of runs for each cell, on a simulated batching engine fitted to an H100, with limits
// on TTFT, TPOT and e2e. The two runs have different arrivals, except in the last column. Verdicts not listed were unknown.
//
//	requests a second            requests  no change         20% slower  20% slower, same arrivals
//	4                            200       100 same          100 worse   100 worse
//	12                           200       100 same          100 worse   100 worse
//	3 and 13, spells of 5 s      200       98 same, 1 worse  100 worse   100 worse
//	3 and 13, spells of 20 s     1,000     100 same          100 worse   100 worse
//	5 and 24, an overload        1,000     4 worse           70 worse    100 worse
//	1 and 5, clients give up     300       1 worse           not run     not run
//
// With no change, the interval of each change held in at least 97 pairs, and each run's own intervals in at least 91% of
// runs. To repeat this:
//
//	go test ./internal/sloctl -v -run 'CompareOnThe|LossesInSpells' -compare-long -compare-pairs 100
//
// Three pairs of 200 requests of Qwen2.5-7B on real A40 GPUs, from IsseiHasegawa/vLLM-experiment, had the same arrivals.
// A repeat of one setup is the same, with TPOT within 1%. Half the GPUs is worse in both other pairs, with TPOT up by
// 46% [22 to 74%] and 61% [42 to 82%]. Three pairs show that it works there, and not how often.
package compare
