// Package kubernetes tests the Helm chart and the plain manifest against a real API server and its controllers.
// No kubelet runs: the tests start the built Collector as each pod describes it. `make test-kubernetes` runs them.
package kubernetes
