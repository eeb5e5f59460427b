// Package simulation feeds simulated fleets to the processor and to sloctl eval, and holds what they say against the truth.
// It checks that:
//
//   - the truth lies within the bounds, or within 2 points of a bound that holds an estimate;
//   - no failing run passes or reads ok, and no healthy run fails;
//   - no count is higher than the truth;
//   - the gauges, the status page and eval agree;
//   - a healthy run passes unless something casts doubt on it, and plain misses lower the upper bound.
//
// Some requests show in no telemetry. fleetsim's blindspots.go has every such case, and each run prints how many
// they excused. To keep an incident as a test, add it to incidents_test.go.
//
// vLLM's Python front end is simulated from recordings, and the other dialects from their source code.
package simulation
