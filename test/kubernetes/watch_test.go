//go:build kubernetes

package kubernetes

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promapi "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}

func (c *collector) page(t *testing.T, port, path string) string {
	text, err := get("http://" + c.address(port) + path)
	require.NoError(t, err)
	return text
}

type status struct {
	State, Reason string
	Policies      []struct {
		Groups []struct {
			Replicas []struct{ Name, Trouble string }
		}
	}
}

func (c *collector) status(t *testing.T) (s status) {
	require.NoError(t, json.Unmarshal([]byte(c.page(t, "status", "/api/v1/status")), &s))
	return s
}

// troubles has the trouble of each replica that has one on some Collector's status page.
func troubles(t *testing.T, collectors []*collector) map[string]string {
	found := map[string]string{}
	for _, c := range collectors {
		for _, group := range c.status(t).Policies[0].Groups {
			for _, replica := range group.Replicas {
				if replica.Trouble != "" {
					found[replica.Name] = replica.Trouble
				}
			}
		}
	}
	return found
}

type prometheus struct {
	promapi.API
	t *testing.T
}

// startPrometheus does the Operator's work: it loads the release's PrometheusRule, and scrapes the pods and the port that its PodMonitor names.
func startPrometheus(n *node) prometheus {
	t := n.t
	var monitor struct {
		Selector            struct{ MatchLabels map[string]string }
		PodMetricsEndpoints []struct{ Port, Interval string }
	}
	require.NoError(t, json.Unmarshal([]byte(n.kubectl("get", "podmonitor", release, "-o", "jsonpath={.spec}")), &monitor))
	for _, c := range n.collectors() {
		require.Subset(t, c.Metadata.Labels, monitor.Selector.MatchLabels)
	}
	endpoint := monitor.PodMetricsEndpoints[0]
	rules := n.kubectl("get", "prometheusrule", release, "-o", "jsonpath={.spec}")
	return scrapeWithPrometheus(t, n.collectors(), endpoint.Port, endpoint.Interval, rules)
}

func scrapeWithPrometheus(t *testing.T, collectors []*collector, port, interval, rules string) prometheus {
	var targets []string
	for _, c := range collectors {
		targets = append(targets, strconv.Quote(c.address(port)))
	}
	config := fmt.Sprintf("{rule_files: [%q], scrape_configs: [{job_name: collectors, scrape_interval: %s, static_configs: [{targets: [%s]}]}]}",
		fixture.Write(t, "rules.json", rules), interval, strings.Join(targets, ", "))
	address := collectortest.Address(t)
	serve(t, "Server is ready", "prometheus", "--config.file", fixture.Write(t, "prometheus.yaml", config), "--web.listen-address", address, "--storage.tsdb.path", t.TempDir())
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	require.NoError(t, err)
	return prometheus{promapi.NewAPI(client), t}
}

func (p prometheus) query(expr string) model.Vector {
	result, _, err := p.Query(p.t.Context(), expr, time.Time{})
	require.NoError(p.t, err, expr)
	return result.(model.Vector)
}

func (p prometheus) sum(expr string) (total float64) {
	for _, sample := range p.query(expr) {
		total += float64(sample.Value)
	}
	return total
}

func (p prometheus) await(expr string, want float64) {
	p.t.Helper()
	require.True(p.t, eventually(func() bool { return p.sum(expr) == want }), "%s is %v, not %v", expr, p.query(expr), want)
}

// textOf joins the annotations of the firing alerts of one name.
func (p prometheus) textOf(name string) (text string) {
	result, err := p.Alerts(p.t.Context())
	require.NoError(p.t, err)
	for _, alert := range result.Alerts {
		if alert.State == promapi.AlertStateFiring && string(alert.Labels[model.AlertNameLabel]) == name {
			text += alert.Annotations.String()
		}
	}
	return text
}

// eventually asks seldom enough to leave the servers their CPU.
func eventually(holds func() bool) bool {
	return loopback.Eventually(func() bool {
		time.Sleep(250 * time.Millisecond)
		return holds()
	})
}
