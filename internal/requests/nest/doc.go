// Package nest makes one call of the spans that several libraries in one process record for it.
//
// Two spans with the same resource are of one call if one is the other's parent. If they come from different
// libraries, it is enough that they overlap in time and have the same response id. If one of those has no id, they
// must share a trace and a group, end together, and not disagree on success or output tokens.
//
// The parent of several calls, such as retries or an agent's steps, is no call itself. A span that comes after its
// call was counted adds nothing.
package nest
