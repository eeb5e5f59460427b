// Package capacity finds the highest arrival rate at which one engine meets a target, from the requests that it served.
//
// # Method
//
//  1. Each engine's requests are cut at pauses, and wherever their rate changed. Requests that ran into a busier stretch,
//     or waited behind its backlog, are left out.
//  2. A request's load is the number of arrivals in a window around its own, within its stretch. The window is three
//     median request lengths, and at least 10 s.
//  3. The share that misses is fitted to the load by isotonic regression, since more load never makes a miss less likely.
//     A steady rate's attainment is that of each load, weighted by how often chance brings that load about. The estimate
//     is the highest rate that meets the target.
//  4. The estimate is held to the run: it is not below a rate that was sustained and met, nor above one that was
//     sustained and missed. The bounds allow for chance, so they may lie beyond such rates.
//  5. The bounds come from confidence intervals for the share at each load, which allow for misses that come in spells.
//     The lower one counts unknown verdicts and unseen loads as missed, and the upper one counts unknown verdicts as met.
//
// A lost request counts as load and as a miss, and a stop button as load with an unknown verdict. Requests that were sent
// to a dead engine leave no record, so the load that caused a crash may look as if it had been served. That is why a run
// with an outage has no bounds.
//
// Every request is held in memory. A million spans of one engine, with one criterion, took 12 s of CPU time and 250 MiB
// at the peak, in one run on two shared cores.
//
// # Accuracy
//
// The recording gpu-day is of an H100, and testdata/README.md has what constant rates met on it. The estimate is a little
// low there, and the upper bound only just reaches the highest constant rate that met the target.
//
// The tests simulate an engine whose steps slow with the batch and with prefill, as that GPU's do. Its capacity is known
// from two-hour runs at constant rates. A day rises to 120% of the capacity at 90% and falls, in ten minutes, and a sweep
// has seven steps of a minute. Each cell is the number of runs out of 20, at targets of 90% and 99%. The method was not
// developed on these seeds.
//
//	limit        load   estimate within 10%  lower bound held  upper bound held
//	TTFT 500 ms  day    19, 19               20, 20            20, 20
//	TTFT 500 ms  sweep  19, 19               16, 20            20, 20
//	TPOT 50 ms   both   20, 20               20, 20            20, 20
//	e2e 8 s      both   20, 20               20, 20            20, 20
//
// The weak case is a TTFT limit that is missed only once the batch is full, in a sweep whose steps are too short to show
// the queue. This command gives the table, and fails on that cell, as it asks for 18. Seeds 1 to 20 give 19 or 20 in every cell.
//
//	go test ./internal/sloctl/capacity -v -seeds 20 -first 101
package capacity
