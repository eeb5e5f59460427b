// Package source turns what engines and clients emit into observations.
// Whatever is peculiar to one of them is in the file that bears its name.
//
// An engine's span is any span that has gen_ai.latency.time_to_first_token, .e2e or .time_in_queue. Its TPOT is the
// decode time over the output tokens less one. The decode time is gen_ai.latency.time_in_model_decode, or else e2e less
// TTFT. A client's e2e is the length of its span, and its TTFT ends at the first chunk, which may come before the first
// token. There is no client.itl, because a chunk is not a token.
//
// # Adding a source
//
// Write one file with a Source in it, add that to the list in engines.go, gateways.go or libraries.go, and test it with
// one table. Check what each metric really measures, because one name means different things in different engines.
// If the system lacks a value, leave it unknown with a reason. Never fill it from a value that means something else.
package source
