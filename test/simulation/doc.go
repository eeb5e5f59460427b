// Package simulation feeds simulated fleets to the processor and to sloctl eval, and holds what they say against the truth.
package simulation
