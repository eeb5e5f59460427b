//go:generate mdatagen metadata.yaml

// Package sloconnector turns LLM requests and engine metrics into attainment
// and goodput metrics. It is the slo processor without the stamps.
package sloconnector
