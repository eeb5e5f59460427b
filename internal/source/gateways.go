package source

// gateways stand between clients and engines, and measure what a client would.
var gateways = []*Source{}
