// Package requests takes batches of telemetry through the steps that live and offline use share: read, match,
// judge, stamp and de-duplicate.
//
// A span is known by its trace and span ids, and not by its request id, which engines can repeat. One that comes again
// is stamped again but not counted. A span or log record without ids is always counted.
//
// A span is stamped at once, with what is known so far. Only its count may wait, in these cases:
//
//   - A client's request under a policy with server criteria waits for the engine's span (join). The two are paired if
//     the client's request id occurs within the engine's, or else if the client's span is the parent. A failed request
//     does not wait. If too many wait, the oldest are counted early, and all are counted at shutdown.
//   - A library's span waits up to 5 s for other spans of the same call (nest).
//   - A decode leg waits for its prefill leg (legs). A failure in either leg is one miss. A decode leg that stays alone
//     is a miss if it is already over a limit, and otherwise unknown. A prefill leg that stays alone counts as nothing.
//     The span of an engine that has never decoded for another is a whole request; if that engine has the attributes
//     which the prefill setting names, it is unknown until some prefill leg has come.
//   - FastDeploy repeats its figures in every chunk of a stream. The request is counted from its latest chunk, after up
//     to 5 s without another. If that chunk says that more will follow, it waits longer and is then counted with e2e
//     unknown. Several choices count as one request, with the tokens of the last.
package requests
