// Package engines turns the histograms, counters and gauges of engines and gateways into counts for each
// policy. scrape makes deltas of their scrapes, ledger finds where the requests went, and health whether they serve.
//
// An engine's metrics count for every policy that has a server criterion and no conditions. If a policy selects no
// scrape, any request that an engine lost may be its own. Over a window, offered attainment is an estimate, because
// a request's first token, its end and its span arrive at different times.
//
// # Engines that stop
//
// An idle engine is serving, and so is one whose spans keep coming while its scrapes fail. Tokens, first tokens and a
// KV cache that grows while a request runs are signs of work. An engine that hangs while idle shows only once
// clients leave it.
//
// An engine is silent once nothing has come of it for two and a half scrape intervals, but at least 45 s and at most
// 5 minutes. If its peers still answer, it is taken to be gone after twice that time. Ray's agent repeats a dead
// replica's counters and drops its gauges; that replica is down if it held requests, and otherwise gone.
//
// A dead engine has killed its whole last load, unless its later spans show that it drained. Without tracing, an
// engine that drains between two scrapes cannot be told from one that crashes.
//
// # Gateways
//
// A gateway's counts are never added to its engines', and say nothing of load or health. Every result but finished
// is a miss, even a caller's error, because a gateway may answer 404 when a model's last engine has gone. Its TTFT
// and TPOT histograms may hold only streamed requests. It lists a series only after that series's first request, so
// a new series of a known gateway counts from zero, but its first two scrapes with any requests are a baseline.
package engines
