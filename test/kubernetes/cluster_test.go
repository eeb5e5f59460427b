//go:build kubernetes

package kubernetes

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// cluster is etcd, an API server and the controllers that make pods, all on loopback.
type cluster struct {
	server, certificate string
	token, kubeconfig   string
	client              *http.Client
}

func startCluster(t *testing.T) *cluster {
	etcd := "http://" + collectortest.Address(t)
	serve(t, "ready to serve client requests", "etcd", "--data-dir", t.TempDir(), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd, "--listen-peer-urls", "http://"+collectortest.Address(t))

	address := collectortest.Address(t)
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	certificates := t.TempDir()
	c := &cluster{server: "https://" + address, certificate: filepath.Join(certificates, "apiserver.crt"), token: rand.Text()}
	key := signingKey(t)
	serve(t, "Serving securely", "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", certificates,
		"--bind-address", host, "--secure-port", port, "--advertise-address", host, "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.0.0.0/24", "--authorization-mode", "RBAC",
		"--token-auth-file", fixture.Write(t, "tokens.csv", c.token+",admin,admin,system:masters\n"),
		"--service-account-issuer", c.server, "--service-account-key-file", key, "--service-account-signing-key-file", key)

	authority, err := os.ReadFile(c.certificate)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(authority))
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	c.kubeconfig = fixture.Write(t, "kubeconfig", c.kubeconfigWith(c.token))
	require.True(t, loopback.Eventually(func() bool { return c.call(http.MethodGet, "/readyz", "", nil) == nil }))

	serve(t, "Starting", "kube-controller-manager", "--kubeconfig", c.kubeconfig, "--secure-port", "0", "--leader-elect=false",
		"--controllers", "statefulset,job,serviceaccount")
	return c
}

func serve(t *testing.T, ready, program string, args ...string) {
	server, err := loopback.Start(exec.Command(program, args...), ready)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
}

func signingKey(t *testing.T) (path string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return fixture.Write(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
}

func (c *cluster) kubeconfigWith(token string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test`, c.server, c.certificate, token)
}

// call sends JSON as the administrator, and decodes the answer unless that is nil.
func (c *cluster) call(method, path, body string, answer any) error {
	request, err := http.NewRequest(method, c.server+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s %s: %s", method, path, text)
	case answer == nil:
		return nil
	}
	return json.Unmarshal(text, answer)
}

// namespace admits only pods of the restricted security level.
type namespace struct {
	*cluster
	t    *testing.T
	name string
}

func (c *cluster) newNamespace(t *testing.T, name string) namespace {
	n := namespace{c, t, name}
	require.NoError(t, c.call(http.MethodPost, "/api/v1/namespaces",
		fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, name), nil))
	require.True(t, loopback.Eventually(func() bool { return c.call(http.MethodGet, n.path("serviceaccounts/default"), "", nil) == nil }))
	return n
}

func (n namespace) path(resource string) string {
	return "/api/v1/namespaces/" + n.name + "/" + resource
}

// try runs helm or kubectl in the namespace.
func (n namespace) try(program string, args ...string) (string, error) {
	return run(n.t, program, append([]string{"--kubeconfig", n.kubeconfig, "--namespace", n.name}, args...)...)
}

func (n namespace) kubectl(args ...string) string {
	n.t.Helper()
	output, err := n.try("kubectl", args...)
	require.NoError(n.t, err)
	return output
}

// run gives a program an empty home, so that it neither reads the user's settings nor leaves a cache.
func run(t *testing.T, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(program, args...)
	command.Dir = fixture.Path(t)
	command.Env = []string{"HOME=" + t.TempDir()}
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, &stderr)
	}
	return string(stdout), err
}

// defineOperatorKinds lets the cluster hold the Prometheus Operator's resources. It checks none of their fields.
func (c *cluster) defineOperatorKinds(t *testing.T) {
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		plural := strings.ToLower(kind) + "s"
		require.NoError(t, c.call(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(`{
			"metadata": {"name": "%s.monitoring.coreos.com"},
			"spec": {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"plural": %[1]q, "kind": %q},
				"versions": [{"name": "v1", "served": true, "storage": true,
					"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, plural, kind), nil))
		require.True(t, loopback.Eventually(func() bool { return c.call(http.MethodGet, "/apis/monitoring.coreos.com/v1/"+plural, "", nil) == nil }))
	}
}
