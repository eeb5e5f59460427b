package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// notification is one call of the pager's webhook.
type notification struct {
	Status string
	Alerts []alert

	received time.Time
}

// alertmanager is a real one with the settings of docs/guides/alerts.md, and the pager that it calls.
type alertmanager struct {
	t       *testing.T
	address string

	mu    sync.Mutex
	pages []notification
}

// startAlertmanager divides each of its waits by the speed.
func startAlertmanager(t *testing.T, speed time.Duration) *alertmanager {
	a := &alertmanager{t: t, address: collectortest.Address(t)}
	webhooks := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		n := notification{received: time.Now()}
		if assert.NoError(t, json.NewDecoder(r.Body).Decode(&n)) && r.URL.Path == "/page" && n.Status == "firing" {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.pages = append(a.pages, n)
		}
	}))
	t.Cleanup(webhooks.Close)
	settings := regexp.MustCompile(`http://[^/]+`).ReplaceAllString(spedUp(t, documentedAlertmanager(t), speed), webhooks.URL)
	server, err := loopback.Start(exec.Command("prometheus-alertmanager", "--config.file", fixture.Write(t, "alertmanager.yml", settings),
		"--storage.path", t.TempDir(), "--web.listen-address", a.address, "--cluster.listen-address="), "Listening on")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return a
}

func documentedAlertmanager(t *testing.T) string {
	guide, err := os.ReadFile(fixture.Path(t, "docs/guides/alerts.md"))
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```yaml\n( *)(route:.*?)```").FindStringSubmatch(string(guide))
	require.NotNil(t, block, "the guide has no settings for Alertmanager")
	return strings.ReplaceAll(block[2], "\n"+block[1], "\n")
}

func spedUp(t *testing.T, settings string, speed time.Duration) string {
	for key, byDefault := range map[string]string{"group_wait": "30s", "group_interval": "5m", "repeat_interval": "4h"} {
		if !strings.Contains(settings, "\n  "+key+":") {
			settings = strings.Replace(settings, "route:\n", fmt.Sprintf("route:\n  %s: %s\n", key, byDefault), 1)
		}
		settings = regexp.MustCompile(key+`: \w+`).ReplaceAllStringFunc(settings, func(setting string) string {
			wait, err := model.ParseDuration(strings.TrimPrefix(setting, key+": "))
			require.NoError(t, err)
			return fmt.Sprintf("%s: %dms", key, (time.Duration(wait) / speed).Milliseconds())
		})
	}
	return settings
}

func (a *alertmanager) notifications() []notification {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.pages)
}

// replay sends a history's alerts as Prometheus would, at some speed, and returns when it began.
func (a *alertmanager) replay(h history, speed time.Duration) time.Time {
	type posted struct {
		alert
		EndsAt time.Time `json:"endsAt"`
	}
	start := time.Now()
	var before []alert
	for _, s := range h.steps {
		time.Sleep(time.Until(start.Add(s.at / speed)))
		alerts := []posted{}
		for _, firing := range s.firing {
			alerts = append(alerts, posted{firing, time.Now().Add(time.Hour)})
		}
		for _, old := range before {
			if !slices.ContainsFunc(s.firing, func(now alert) bool { return maps.Equal(now.Labels, old.Labels) }) {
				alerts = append(alerts, posted{old, time.Now()})
			}
		}
		before = s.firing
		body, err := json.Marshal(alerts)
		require.NoError(a.t, err)
		response, err := http.Post("http://"+a.address+"/api/v2/alerts", "application/json", bytes.NewReader(body))
		require.NoError(a.t, err)
		require.NoError(a.t, response.Body.Close())
		require.Equal(a.t, http.StatusOK, response.StatusCode)
	}
	return start
}

func TestEachIncidentGivesOneNotificationThatNamesItsModel(t *testing.T) {
	const (
		speed = 60
		// notifiedWithin leaves a minute for group_wait, and is far less than a group_interval.
		notifiedWithin = pageWithin + time.Minute
		secondAt       = troubleAt + 90*time.Second
	)
	twoModels := threePods(14*time.Minute, toEachPod(
		fleetsim.Fault{Kind: fleetsim.Slowdown, At: troubleAt, Factor: 12}, fleetsim.Fault{Kind: fleetsim.Slowdown, At: secondAt, Factor: 12, Model: 1})...)
	twoModels.Models = append(twoModels.Models, fleetsim.Model{Name: "code", Replicas: 3, Ranks: 1})
	twoModels.Clients.Patience = 10 * time.Second
	for name, c := range map[string]struct {
		scenario fleetsim.Scenario
		harmedAt map[string]time.Duration
	}{
		"two models burn at once": {twoModels, map[string]time.Duration{chat: troubleAt, "code": secondAt}},
		"pods never start":        {threePods(14*time.Minute, neverStart...), map[string]time.Duration{chat: troubleAt}},
		"every engine hangs":      {threePods(14*time.Minute, toEachPod(fleetsim.Fault{Kind: fleetsim.Hang, At: troubleAt})...), map[string]time.Duration{chat: troubleAt}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := central.watch(t, fleetsim.Simulate(c.scenario))
			a := startAlertmanager(t, speed)
			start := a.replay(h, speed)
			var notified []string
			for _, n := range a.notifications() {
				model := n.Alerts[0].Labels[modelLabel]
				notified = append(notified, model)
				delay := n.received.Sub(start)*speed - c.harmedAt[model]
				t.Logf("%s of %s is sent %.0f s after the trouble began", n.Alerts[0].name(), model, delay.Seconds())
				assert.Less(t, delay, notifiedWithin, model)
				for _, sent := range n.Alerts {
					assert.Contains(t, sent.Annotations["summary"], model)
				}
			}
			assert.ElementsMatch(t, slices.Collect(maps.Keys(c.harmedAt)), notified, h.String())
		})
	}
}
