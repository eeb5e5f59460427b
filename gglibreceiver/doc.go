//go:generate mdatagen metadata.yaml

// Package gglibreceiver polls the admission queue of a gglib proxy.
package gglibreceiver
