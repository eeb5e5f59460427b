// Package incidents finds the spells in which a service spent its error budget, and why.
// It has no clock and no input or output, and its memory does not grow with the period. Times are Unix nanoseconds.
//
// A spell's cause comes from comparing it with the calm before it. The cause is unknown if no change outweighs the others,
// if there was no calm, or if gauges stood still with no proof of a stall. Spans alone show neither an outage nor a stall,
// and only spans tell a replica that died with requests in it from one that drained.
//
// The cost is the requests that certainly missed, and an estimate of those that an outage or a stall turned away. Where
// the telemetry cannot tell whether requests missed, the cost is the least that it can be.
package incidents
