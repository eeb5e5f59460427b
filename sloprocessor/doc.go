//go:generate mdatagen metadata.yaml

// Package sloprocessor judges LLM requests against latency policies, stamps
// each with its verdict, and emits attainment and goodput metrics.
package sloprocessor
