// Package history reads the scrapes of engines and gateways back out of a Prometheus-compatible server, as a stream.
package history
