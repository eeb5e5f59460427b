//go:generate mdatagen metadata.yaml

// Package sloconnector turns LLM requests and engine metrics into attainment
// and goodput metrics. It is the slo processor without the stamps.
//
// To embed it, start from the factory's default [Config], fill that in Go or
// through confmap, and call its Validate method before you use it.
package sloconnector
