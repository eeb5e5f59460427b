package integration

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func TestTheImage(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can become the image's user")
	}
	archive := filepath.Join(t.TempDir(), "image.tar")
	runIn(t, fixture.Path(t), "make", "image", "IMAGE="+archive)

	t.Run("holds sloctl and certificates, and is not root", func(t *testing.T) {
		c := unpack(t, archive)
		assert.Equal(t, "10001:10001", c.image.User)
		output, err := c.command(nil, "/sloctl", "--version").CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Equal(t, collectortest.Sloctl(t, "--version"), string(output))
		certificates, err := os.ReadFile(filepath.Join(c.root, "etc/ssl/certs/ca-certificates.crt"))
		require.NoError(t, err)
		assert.True(t, x509.NewCertPool().AppendCertsFromPEM(certificates))
	})

	t.Run("runs with its own configuration", func(t *testing.T) {
		c := unpack(t, archive)
		backend := collectortest.New(t).Backend
		ip := loopbackIP()
		env := []string{"POD_IP=" + ip, "OTLP_BACKEND=" + backend.Address}
		// The Collector's own metrics would take localhost:8888, which the container shares with this machine.
		stampsCountsAndRemembers(t, c, backend, ip, env, append(c.image.Cmd, "--set=service.telemetry.metrics.level=none"))
	})

	t.Run("runs with the chart's configuration", func(t *testing.T) {
		c := unpack(t, archive)
		backend := collectortest.New(t).Backend
		pod, config := chartsPod(t, backend.Address)
		assert.Equal(t, c.image.User, fmt.Sprintf("%d:%d", pod.SecurityContext.RunAsUser, pod.SecurityContext.RunAsGroup))
		require.Len(t, pod.Containers, 1)
		mounts := map[string]string{}
		for _, mount := range pod.Containers[0].VolumeMounts {
			mounts[mount.Name] = mount.MountPath
		}
		assert.Contains(t, c.image.Volumes, mounts["state"])
		for name, text := range config {
			c.mount(t, filepath.Join(mounts["config"], name), text)
		}
		ip := loopbackIP()
		env, askedForPods := joinStandInCluster(t, c)
		stampsCountsAndRemembers(t, c, backend, ip, append(env, "LISTEN_IP="+ip), pod.Containers[0].Args)
		assert.Contains(t, served("http://"+ip+":8890"), "chat", "the status page")
		assert.True(t, loopback.Eventually(askedForPods.Load), "discovery uses the service account")
	})
}

type renderedPod struct {
	SecurityContext struct {
		RunAsUser  int `yaml:"runAsUser"`
		RunAsGroup int `yaml:"runAsGroup"`
	} `yaml:"securityContext"`
	Containers []struct {
		Args         []string
		VolumeMounts []struct {
			Name      string
			MountPath string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
	}
}

// chartsPod renders the Collector's pod, and the files of its ConfigMap.
func chartsPod(t *testing.T, backend string) (renderedPod, map[string]string) {
	values := fixture.Write(t, "values.yaml", fmt.Sprintf(`
policies: [{name: chat, attainment_target: 0.99, criteria: {server.ttft: 500ms}}]
engines: {selector: app=vllm}
backend: {endpoint: %q, settings: {tls: {insecure: true}}}
`, backend))
	render := func(template string) []byte {
		return []byte(runIn(t, fixture.Path(t), "helm", "template", "slo", "deploy/helm/otelcol-slo", "--values", values, "--show-only", "templates/"+template))
	}
	var statefulSet struct {
		Spec struct{ Template struct{ Spec renderedPod } }
	}
	require.NoError(t, yaml.Unmarshal(render("statefulset.yaml"), &statefulSet))
	var configMap struct{ Data map[string]string }
	require.NoError(t, yaml.Unmarshal(render("configmap.yaml"), &configMap))
	return statefulSet.Spec.Template.Spec, configMap.Data
}

// joinStandInCluster gives the container what a kubelet would, for an API server that only notes a request for pods.
func joinStandInCluster(t *testing.T, c container) (env []string, askedForPods *atomic.Bool) {
	const token, account = "stand-in", "/var/run/secrets/kubernetes.io/serviceaccount/"
	askedForPods = new(atomic.Bool)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/pods") && r.Header.Get("Authorization") == "Bearer "+token {
			askedForPods.Store(true)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(server.Close)
	c.mount(t, account+"token", token)
	c.mount(t, account+"ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	host, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	return []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}, askedForPods
}

// loopbackIP stands for a pod's address, on which the configuration's fixed ports are free.
func loopbackIP() string { return fmt.Sprintf("127.20.%d.%d", rand.IntN(256), 1+rand.IntN(254)) }

// stampsCountsAndRemembers sends a recording to the container, restarts it, and expects the same count from its volume.
func stampsCountsAndRemembers(t *testing.T, c container, backend *loopback.Backend, ip string, env, args []string) {
	const recorded = 301
	allCounted := func() bool { return requestsCounted(ip) == recorded }
	args = append(args, "--set=processors.slo.flush_interval=100ms", "--set=processors.slo.zero_hold=0s")

	collector := c.start(t, env, args)
	healthy := func() bool { return served("http://"+ip+":13133") != "" }
	require.True(t, loopback.Eventually(healthy), collector.Log())
	collectortest.Sloctl(t, "replay", "--endpoint", ip+":4317", "testdata/captures/steady/spans.jsonl.gz")
	require.True(t, loopback.Eventually(allCounted), collector.Log())
	require.NoError(t, collector.Stop())

	require.Len(t, backend.Spans(), recorded)
	for _, span := range backend.Spans() {
		require.Contains(t, span.Attributes().AsRaw(), "slo.verdict")
	}
	require.Len(t, c.image.Volumes, 1)
	for volume := range c.image.Volumes {
		state, err := os.ReadDir(filepath.Join(c.root, volume))
		require.NoError(t, err)
		require.NotEmpty(t, state)
	}

	collector = c.start(t, env, args)
	require.True(t, loopback.Eventually(allCounted), collector.Log())
}

var requestsSeries = regexp.MustCompile(`(?m)^slo_requests_total\{.*\} (\d+)`)

func requestsCounted(ip string) (sum int) {
	for _, series := range requestsSeries.FindAllStringSubmatch(served("http://"+ip+":8889/metrics"), -1) {
		count, _ := strconv.Atoi(series[1]) // The pattern admits only digits.
		sum += count
	}
	return sum
}

// served returns the body of a 200 answer, or else nothing.
func served(url string) string {
	response, err := (&http.Client{Timeout: loopback.Patience}).Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}
