//go:build kubernetes

package kubernetes

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

type pod struct {
	Metadata struct {
		Name, UID string
		Labels    map[string]string
	}
	Spec struct {
		ServiceAccountName           string
		AutomountServiceAccountToken *bool
		RestartPolicy                string
		Containers                   []container
		Volumes                      []struct {
			Name                  string
			ConfigMap             *struct{ Name string }
			PersistentVolumeClaim *struct{ ClaimName string }
		}
	}
}

type container struct {
	Image string
	Args  []string
	Env   []struct {
		Name, Value string
		ValueFrom   struct{ FieldRef struct{ FieldPath string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts   []struct{ Name, MountPath string }
	ReadinessProbe struct{ HTTPGet struct{ Path, Port string } }
}

// collector is a pod whose process has been started.
type collector struct {
	pod
	*loopback.Process
	ip string
}

// address is that of one of the container's named ports.
func (c *collector) address(port string) string {
	for _, p := range c.Spec.Containers[0].Ports {
		if p.Name == port {
			return net.JoinHostPort(c.ip, strconv.Itoa(p.ContainerPort))
		}
	}
	return ""
}

// node stands in for a kubelet. It runs the built Collector for each pod of its image, with the pod's arguments,
// environment, volumes and token, on a loopback address of its own.
type node struct {
	namespace
	binary, disk string

	mu      sync.Mutex
	running map[string]*collector
	// jobLogs has the output of each pod that ran to its end, by the pod's UID.
	jobLogs map[string]string
}

func startNode(ns namespace) *node {
	n := &node{namespace: ns, binary: fixture.Path(ns.t, "dist/otelcol-slo"), disk: ns.t.TempDir(), running: map[string]*collector{}, jobLogs: map[string]string{}}
	var loop sync.WaitGroup
	loop.Go(func() {
		for ns.t.Context().Err() == nil && assert.NoError(ns.t, n.sync()) {
			time.Sleep(200 * time.Millisecond)
		}
	})
	ns.t.Cleanup(func() {
		loop.Wait()
		for _, c := range n.running {
			c.Kill()
			if ns.t.Failed() {
				ns.t.Logf("%s:\n%s", c.Metadata.Name, c.Log())
			}
		}
	})
	return n
}

// collectors are in the order of their ordinals.
func (n *node) collectors() []*collector {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.SortedFunc(maps.Values(n.running), func(a, b *collector) int { return strings.Compare(a.Metadata.Name, b.Metadata.Name) })
}

func (n *node) logsOfJobs() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(slices.Collect(maps.Values(n.jobLogs)), "\n")
}

func (n *node) sync() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	var pods struct{ Items []pod }
	if err := n.call(http.MethodGet, n.path("pods"), "", &pods); err != nil {
		return err
	}
	for uid, c := range n.running {
		if !slices.ContainsFunc(pods.Items, func(p pod) bool { return p.Metadata.UID == uid }) {
			delete(n.running, uid)
			if err := c.Stop(); err != nil {
				return err
			}
		}
	}
	for _, p := range pods.Items {
		_, ended := n.jobLogs[p.Metadata.UID]
		if ended || n.running[p.Metadata.UID] != nil || !strings.HasPrefix(p.Spec.Containers[0].Image, "otelcol-slo:") {
			continue
		}
		if err := n.start(p); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) start(p pod) error {
	c := &collector{pod: p, ip: newPodIP()}
	command, err := n.command(c)
	if err != nil {
		return err
	}
	if p.Spec.RestartPolicy == "Never" {
		output, err := command.CombinedOutput()
		n.jobLogs[p.Metadata.UID] = string(output)
		if err != nil {
			return n.setStatus(p.Metadata.Name, `{"phase": "Failed"}`)
		}
		return n.setStatus(p.Metadata.Name, `{"phase": "Succeeded"}`)
	}
	if c.Process, err = loopback.Start(command, loopback.Ready); err != nil {
		return err
	}
	n.running[p.Metadata.UID] = c
	probe := p.Spec.Containers[0].ReadinessProbe.HTTPGet
	if _, err := get("http://" + c.address(probe.Port) + probe.Path); err != nil {
		return err
	}
	return n.setRunning(p.Metadata.Name, c.ip)
}

// command puts the container's files in a folder of its own, and keeps it on loopback.
func (n *node) command(c *collector) (*exec.Cmd, error) {
	root := filepath.Join(n.disk, c.Metadata.UID)
	if err := n.mountVolumes(c.pod, root); err != nil {
		return nil, err
	}
	spec := c.Spec.Containers[0]
	command := exec.Command(n.binary)
	for _, arg := range spec.Args {
		if filepath.IsAbs(arg) {
			arg = filepath.Join(root, arg)
		}
		command.Args = append(command.Args, arg)
	}
	fields := map[string]string{"metadata.name": c.Metadata.Name, "metadata.namespace": n.name, "status.podIP": c.ip}
	for label, value := range c.Metadata.Labels {
		fields["metadata.labels['"+label+"']"] = value
	}
	for _, variable := range spec.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value+fields[variable.ValueFrom.FieldRef.FieldPath])
	}
	command.Env = append(command.Env, "LISTEN_IP="+c.ip, "STATE_DIR="+filepath.Join(root, "var/lib/otelcol-slo"), "OTLP_BACKEND="+c.ip+":14317")
	return command, nil
}

// firstDiscoveryKey is where a kubeconfig is added. In a pod, discovery reads the token from a path that a test cannot write.
var firstDiscoveryKey = regexp.MustCompile(`(kubernetes_sd_configs:\n)( *)- `)

func (n *node) mountVolumes(p pod, root string) error {
	kubeconfig, err := n.mountToken(p, root)
	if err != nil {
		return err
	}
	folders := map[string]string{}
	for _, mount := range p.Spec.Containers[0].VolumeMounts {
		folders[mount.Name] = filepath.Join(root, mount.MountPath)
	}
	for _, volume := range p.Spec.Volumes {
		folder := folders[volume.Name]
		switch {
		case volume.PersistentVolumeClaim != nil:
			claim := filepath.Join(n.disk, volume.PersistentVolumeClaim.ClaimName)
			err = errors.Join(err, os.MkdirAll(claim, 0o700), os.MkdirAll(filepath.Dir(folder), 0o700), os.Symlink(claim, folder))
		case volume.ConfigMap != nil:
			var configMap struct{ Data map[string]string }
			err = errors.Join(err, n.call(http.MethodGet, n.path("configmaps/"+volume.ConfigMap.Name), "", &configMap), os.MkdirAll(folder, 0o700))
			for name, text := range configMap.Data {
				text = firstDiscoveryKey.ReplaceAllString(text, "${1}${2}- kubeconfig_file: "+kubeconfig+"\n${2}  ")
				err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
			}
		}
	}
	return err
}

// mountToken writes a kubeconfig with the token of the pod's service account, if the pod asks for one.
func (n *node) mountToken(p pod, root string) (kubeconfig string, err error) {
	var request struct{ Status struct{ Token string } }
	if wanted := p.Spec.AutomountServiceAccountToken; wanted == nil || *wanted {
		err = n.call(http.MethodPost, n.path("serviceaccounts/"+p.Spec.ServiceAccountName+"/token"), `{"spec": {}}`, &request)
	}
	kubeconfig = filepath.Join(root, "kubeconfig")
	return kubeconfig, errors.Join(err, os.MkdirAll(root, 0o700), os.WriteFile(kubeconfig, []byte(n.kubeconfigWith(request.Status.Token)), 0o600))
}

func (n namespace) setStatus(pod, status string) error {
	return n.call(http.MethodPatch, n.path("pods/"+pod+"/status"), `{"status": `+status+`}`, nil)
}

func (n namespace) setRunning(pod, ip string) error {
	return n.setStatus(pod, fmt.Sprintf(`{"phase": "Running", "podIP": %q, "podIPs": [{"ip": %[1]q}], "conditions": [{"type": "Ready", "status": "True"}]}`, ip))
}

// newPodIP is one of Linux's 16 million loopback addresses, so that every pod can use its real ports.
func newPodIP() string {
	return fmt.Sprintf("127.%d.%d.%d", 1+rand.IntN(254), rand.IntN(256), 1+rand.IntN(254))
}
