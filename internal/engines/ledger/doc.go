// Package ledger works out where requests went, by one law: what arrived has finished, failed, been
// rejected, left or been killed, or is still held.
//
// An engine counts the first three and shows the last. A client that left is what a count from early in a
// request's life has, and the later counts lack: the HTTP server's responses if there are any, or else first tokens.
package ledger
