// Package ledger works out where requests went, by one law: what arrived has finished, failed, been
// rejected, left or been killed, or is still held.
//
// An engine counts the first three and shows the last. A client that left is what a count from early in a
// request's life has, and the later counts lack: the HTTP server's responses if there are any, or else first tokens.
// The count from first tokens needs the TTFT and e2e histograms and the running and waiting gauges in one scrape. It
// lags while the queue is long, and takes each chunk of streamed input for a request. vLLM's Rust front end needs
// neither count, since it records a client that left as an abort.
//
// A client was driven away if it left before a first token, after a late one, after the e2e limit, or while the
// engine made no tokens at all. One that left within 1 s and within the TTFT limit has always stopped, which covers
// quick cancels and callers' errors found after the 200. In an overload a few stop buttons can be taken for driven
// away: as many as there are requests in prefill, and those that stayed into the bucket that holds the e2e limit.
//
// Overdue requests are as of the last scrape, so those that came since the scrape before are not yet among them.
package ledger
