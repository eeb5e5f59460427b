//go:generate mdatagen metadata.yaml

// Package sloprocessor judges LLM requests against latency policies, stamps
// each with its verdict, and emits attainment and goodput metrics.
//
// To embed it, start from the factory's default [Config], fill that in Go or
// through confmap, and call its Validate method before you use it.
package sloprocessor
