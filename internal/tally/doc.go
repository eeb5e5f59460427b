// Package tally keeps counters and event-time windows for each group, and derives bounds from them.
// It takes the time as an argument.
//
// # Windows
//
// Counters include every request, however late it arrives. A request belongs to a window by the time at which it
// ended. Windows end at now - lateness, and both edges are accurate to 1/60 of the window's length.
//
// Soon after a start, a rate divides by the part of the window that has been observed. That part begins when counting
// did, or at the group's oldest request in the window if that is earlier.
//
// # Overflow
//
// The limit on groups applies separately to those of requests and those of engines. A group in overflow is busy once
// it has had counts in three flush intervals, so names that come once displace nothing. It then takes the place of the
// group that has been idle longest, and starts from zero; its earlier requests stay in the overflow group.
// A group that expires and returns also starts from zero, with a new start time.
package tally
