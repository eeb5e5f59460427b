//go:build kubernetes

package kubernetes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

const (
	chart   = "deploy/helm/otelcol-slo"
	release = "otelcol-slo"

	required = `
policies: [{name: chat, attainment_target: 0.9, criteria: {server.ttft: 1s}}]
engines: {selector: app=vllm}`

	// quick shortens every wait but the alerts' own.
	quick = `
engines: {scrapeInterval: 1s}
slo: {flush_interval: 1s, lateness: 6s, zero_hold: 2s, stall_after: 5s}
prometheus: {interval: 2s}`
)

func TestInACluster(t *testing.T) {
	c := startCluster(t)
	c.defineOperatorKinds(t)
	for name, test := range map[string]func(namespace){
		"one-collector":  func(ns namespace) { testFleet(ns, 1) },
		"two-collectors": func(ns namespace) { testFleet(ns, 2) },
		"typo":           testTypoLeavesTheOldPod,
		"prefill":        testPrefillInAnotherNamespace,
		"forbidden":      testForbiddenDiscoveryIsLoud,
		"manifest":       testPlainManifest,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(c.newNamespace(t, name))
		})
	}
}

func valueFlags(t *testing.T, values ...string) (flags []string) {
	for _, text := range values {
		flags = append(flags, "--values", fixture.Write(t, "values.yaml", text))
	}
	return flags
}

// deploy installs or upgrades the release, and waits for its rollout.
func (n *node) deploy(values ...string) (notes string, err error) {
	args := []string{"upgrade", "--install", release, chart, "--timeout", "2m"}
	if notes, err = n.try("helm", append(args, valueFlags(n.t, append([]string{required, quick}, values...)...)...)...); err != nil {
		return notes, err
	}
	_, err = n.try("kubectl", "rollout", "status", "statefulset", release, "--timeout", "2m")
	return notes, err
}

func (n *node) mustDeploy(values ...string) (notes string) {
	n.t.Helper()
	notes, err := n.deploy(values...)
	require.NoError(n.t, err, n.logsOfJobs())
	return notes
}

func idleFleet(replicas int) fleetsim.Scenario {
	s := fleetsim.Default()
	s.Models[0].Replicas = replicas
	s.Scraping.Interval = 250 * time.Millisecond
	s.Load = []fleetsim.Phase{{For: time.Second}}
	return s
}

// The times of the fleet's day.
const (
	rollingUpdateAt = 10 * time.Second
	scaleDownAt     = 55 * time.Second
	lullAt          = 65 * time.Second
	hangAt          = 80 * time.Second
	dayEnds         = 115 * time.Second
)

func eventfulFleet() fleetsim.Scenario {
	s := idleFleet(4)
	s.Load = []fleetsim.Phase{{For: 2 * time.Second}, {For: lullAt - 2*time.Second, Rate: 8}, {For: hangAt - lullAt}, {For: dayEnds - hangAt, Rate: 8}}
	s.Faults = []fleetsim.Fault{
		// A pod takes longer to start than discovery takes to see it, as a real one does.
		{Kind: fleetsim.RollingUpdate, At: rollingUpdateAt, For: 8 * time.Second},
		{Kind: fleetsim.ScaleDown, At: scaleDownAt},
		{Kind: fleetsim.Hang, At: hangAt + 5*time.Second, Replica: 1},
	}
	return s
}

const serving = `slo_engines{slo_engine_health="serving"}`

func testFleet(ns namespace, replicas int) {
	t := ns.t
	n := startNode(ns)
	f := newFleet(ns, eventfulFleet())
	f.addBystander()
	backend := collectortest.New(t).Backend

	values := fmt.Sprintf("{replicas: %d, engines: {traced: %t}}", replicas, replicas > 1) // One Collector must find out by itself.
	assert.Contains(t, n.mustDeploy(values), "--otlp-traces-endpoint=grpc://otelcol-slo."+ns.name+".svc:4317")
	installed := n.collectors()
	n.mustDeploy(values, fmt.Sprintf("backend: {endpoint: %q, settings: {tls: {insecure: true}}}", backend.Address))
	collectors := n.collectors()
	require.Len(t, collectors, replicas)
	for _, old := range installed {
		require.True(t, old.Exited(), "a new configuration replaces the pods")
	}
	p := startPrometheus(n)
	p.await(serving, 4)
	require.Len(t, p.query(serving+" > 0"), replicas, "each Collector has a share")

	f.playUntil(hangAt, collectors)
	p.await(serving, 3)
	assert.Empty(t, p.query(`last_over_time(ALERTS{alertstate="firing"}[1h])`), "a rolling update and a scale-down are quiet")
	assert.Empty(t, p.query(`last_over_time(ALERTS{severity="page"}[1h])`), "no page was even pending")
	assert.Empty(t, p.query(`max_over_time(slo_state[1h]) == 3`), "no status page said failing")
	assert.Empty(t, troubles(t, collectors))

	finished := f.finishedBy(hangAt)
	p.await(`slo_requests_total`, finished)
	assert.Equal(t, finished, p.sum(`slo_offered_requests_total{slo_outcome=~"met|missed"}`), "each request counts once")
	scraped := p.sum(`slo_engine_requests_total{slo_engine_result="finished"}`)
	assert.LessOrEqual(t, scraped, finished, "no engine is scraped twice")
	assert.Greater(t, scraped, 0.9*finished, "only what a pod finishes after its last scrape is lost")

	assert.Len(t, backend.Spans(), int(finished))
	assert.NotEmpty(t, backend.Metrics.Find("slo.offered.requests"))
	assert.Empty(t, backend.Metrics.Find("vllm:num_requests_running"), "the engines' own series are not exported")
	assert.NotContains(t, collectors[0].page(t, "metrics", "/metrics"), "num_requests_running")

	f.playUntil(dayEnds, collectors)
	hung := f.Incidents[len(f.Incidents)-1].Replica
	assert.Equal(t, map[string]string{hung: "stalled"}, troubles(t, collectors))
	var pages string
	for _, c := range collectors {
		pages += c.page(t, "status", "/")
	}
	assert.Contains(t, pages, hung)
	require.True(t, eventually(func() bool { return p.textOf("SLOEngineStalled") != "" }), "a hung pod pages")
	alert := p.textOf("SLOEngineStalled")
	for name := range f.engines {
		assert.Equal(t, name == hung, strings.Contains(alert, name), "%s in %s", name, alert)
	}
}

func testTypoLeavesTheOldPod(ns namespace) {
	t := ns.t
	n := startNode(ns)
	n.mustDeploy()
	old := n.collectors()[0]
	config := ns.kubectl("get", "configmap", release, "-o", "jsonpath={.data}")

	_, err := n.deploy("policies: [{name: chat, criteria: {server.tftt: 1s}}]")
	require.ErrorContains(t, err, "otelcol-slo-validate")
	assert.Contains(t, n.logsOfJobs(), "server.tftt")
	assert.Equal(t, []*collector{old}, n.collectors())
	assert.False(t, old.Exited())
	assert.Equal(t, config, ns.kubectl("get", "configmap", release, "-o", "jsonpath={.data}"), "the old pod can still restart")

	n.mustDeploy("policies: [{name: mended, criteria: {server.ttft: 1s}}]")
	assert.Contains(t, n.collectors()[0].page(t, "status", "/api/v1/status"), "mended")
}

func testForbiddenDiscoveryIsLoud(ns namespace) {
	t := ns.t
	n := startNode(ns)
	newFleet(ns, idleFleet(1))
	n.mustDeploy("persistence: {enabled: false}")
	ns.kubectl("delete", "role", release)
	// An open watch outlives its rights, so it takes a new pod to lose them.
	ns.kubectl("rollout", "restart", "statefulset", release)
	ns.kubectl("rollout", "status", "statefulset", release, "--timeout", "2m")

	c := n.collectors()[0]
	const advice = "discovery is forbidden"
	isLoud := func() bool {
		return strings.Contains(c.page(t, "status", "/"), advice) && strings.Contains(c.Log(), advice)
	}
	// The Collector itself waits a while for its first engine.
	for deadline := time.Now().Add(2 * loopback.Patience); !isLoud(); time.Sleep(time.Second) {
		require.True(t, time.Now().Before(deadline), c.status(t))
	}
	assert.Contains(t, c.Log(), "pods is forbidden")
	assert.NotEqual(t, "ok", c.status(t).State)
}

func testPrefillInAnotherNamespace(ns namespace) {
	t := ns.t
	n := startNode(ns)
	s := idleFleet(2)
	s.Models[0].PrefillReplicas = 1
	s.Tracing = fleetsim.NoSpans
	s.Load = []fleetsim.Phase{{For: 2 * time.Second}, {For: 5 * time.Second, Rate: 8}, {For: 8 * time.Second}}
	f := newFleet(ns.newNamespace(t, "engines"), s)
	n.mustDeploy("{engines: {namespaces: [engines], port: http}, persistence: {enabled: false}}")
	p := startPrometheus(n)
	p.await(serving, 3)

	f.playUntil(s.Length(), nil)
	p.await(`slo_engine_requests_total{slo_engine_result="finished"}`, f.finishedBy(s.Length()))

	account := "--as=system:serviceaccount:" + ns.name + ":" + release
	for _, denied := range [][]string{{"list", "secrets", "-n", "engines"}, {"delete", "pods", "-n", "engines"}, {"list", "pods"}} {
		answer, _ := ns.try("kubectl", append([]string{"auth", "can-i", account}, denied...)...) // It exits with 1 for no.
		assert.Equal(t, "no\n", answer, denied)
	}
}

func testPlainManifest(ns namespace) {
	t := ns.t
	n := startNode(ns)
	newFleet(ns, idleFleet(5))
	// The example's own telemetry is on a fixed port of localhost, which these pods share.
	config := strings.Replace(collectortest.Example(t, "fleet-gateway.yaml"), "  telemetry:\n", "  telemetry:\n    metrics: {level: none}\n", 1)
	config = strings.Replace(config, "  slo:\n", "  slo:\n    flush_interval: 1s\n", 1)
	ns.kubectl("create", "configmap", release, "--from-literal", "config.yaml="+config)
	ns.kubectl("apply", "--filename", "deploy/kubernetes/gateway.yaml")
	ns.kubectl("rollout", "status", "statefulset", release, "--timeout", "2m")

	p := scrapeWithPrometheus(t, n.collectors(), "metrics", "1s", "{}")
	p.await(serving, 5)
	assert.Empty(t, p.query(`{__name__=~"vllm.*"}`), "the engines' own series are not exported")
}
