package main

import (
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// What the image holds and how it runs. The archive and the Dockerfile are both written from this file.
const (
	repository = "otelcol-slo"
	// userID is also the group's. It is a number so that a kubelet can check runAsNonRoot.
	userID           = 10001
	stateFolder      = "/var/lib/otelcol-slo"
	certificatesFile = "/etc/ssl/certs/ca-certificates.crt"
	configFile       = "/etc/otelcol-slo/config.yaml"
	// configSource is relative to the repository's root.
	configSource = "examples/fleet-gateway.yaml"
)

// binaries go in the image's root.
var binaries = []string{"otelcol-slo", "sloctl"}

var runSettings = v1.Config{
	User: fmt.Sprintf("%d:%d", userID, userID),
	// The configuration listens on POD_IP: OTLP, metrics, and the health check.
	Env:          []string{"POD_IP=0.0.0.0"},
	ExposedPorts: map[string]struct{}{"4317/tcp": {}, "8889/tcp": {}, "13133/tcp": {}},
	Volumes:      map[string]struct{}{stateFolder: {}},
	Entrypoint:   []string{"/otelcol-slo"},
	Cmd:          []string{"--config", configFile},
}
