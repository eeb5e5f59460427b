//go:build kubernetes

package kubernetes

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

// engine is a pod that serves the latest of its simulated pages.
type engine struct {
	// number is its place in the order of creation.
	number int
	born   time.Time
	page   atomic.Pointer[fleetsim.Scrape]
}

func (e *engine) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	page := e.page.Load()
	if !page.Answered {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	_, _ = w.Write(page.Text(e.born)) // A scraper that gave up asks again.
}

// fleet plays a simulated run in real time, with a Pod for each of its engines.
type fleet struct {
	namespace
	*fleetsim.Run
	engines map[string]*engine
	// lastPages has each pod's last, which is not answered if the pod is deleted.
	lastPages map[string]*fleetsim.Scrape
	// start is when the run's time began, not counting its pauses.
	start  time.Time
	now    time.Duration
	played int
}

// newFleet returns once the first engines serve.
func newFleet(ns namespace, scenario fleetsim.Scenario) *fleet {
	f := &fleet{namespace: ns, Run: fleetsim.Simulate(scenario), engines: map[string]*engine{}, lastPages: map[string]*fleetsim.Scrape{}}
	for _, event := range f.Events {
		if event.Scrape != nil {
			f.lastPages[event.Scrape.Pod.Name] = event.Scrape.Scrape
		}
	}
	f.playUntil(scenario.Scraping.Interval, nil)
	return f
}

// playUntil goes on from where the run paused. Each engine sends its spans to one of the Collectors, as through the service.
func (f *fleet) playUntil(end time.Duration, collectors []*collector) {
	f.start = time.Now().Add(-f.now)
	for ; f.played < len(f.Events) && f.Events[f.played].At <= end; f.played++ {
		event := f.Events[f.played]
		time.Sleep(time.Until(f.start.Add(event.At)))
		switch {
		case event.Scrape != nil:
			f.show(event.Scrape.Scrape)
		case event.Spans != nil:
			f.send(event.Spans, collectors[f.engines[event.Spans.Pod.Name].number%len(collectors)])
		}
	}
	f.now = end
}

func (f *fleet) show(page *fleetsim.Scrape) {
	name := page.Pod.Name
	if f.engines[name] == nil {
		f.engines[name] = f.create(page, "vllm")
	}
	f.engines[name].page.Store(page)
	if page == f.lastPages[name] && !page.Answered {
		require.NoError(f.t, f.call(http.MethodDelete, f.path("pods/"+name), "", nil))
	}
}

// create makes a pod with a sidecar and several ports, of which discovery must make one target.
func (f *fleet) create(page *fleetsim.Scrape, app string) *engine {
	e := &engine{number: len(f.engines), born: f.start}
	e.page.Store(page)
	ip := newPodIP()
	listener, err := net.Listen("tcp", ip+":8000")
	require.NoError(f.t, err)
	server := &http.Server{Handler: e}
	go func() { _ = server.Serve(listener) }() // Serve ends with Close.
	f.t.Cleanup(func() { server.Close() })

	const restricted = `"securityContext": {"runAsNonRoot": true, "allowPrivilegeEscalation": false,
		"capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}`
	require.NoError(f.t, f.call(http.MethodPost, f.path("pods"), fmt.Sprintf(`{
		"metadata": {"name": %q, "labels": {"app": %q, "llm-d.ai/role": %q}},
		"spec": {"containers": [
			{"name": "vllm", "image": "vllm", "ports": [{"name": "http", "containerPort": 8000}, {"containerPort": 5557}], %s},
			{"name": "sidecar", "image": "sidecar", %[4]s}]}}`, page.Pod.Name, app, page.Pod.Role, restricted), nil))
	require.NoError(f.t, f.setRunning(page.Pod.Name, ip))
	return e
}

// addBystander makes an engine that the selector leaves out.
func (f *fleet) addBystander() {
	page := *f.Events[0].Scrape.Scrape
	page.Pod.Name = "bystander"
	f.create(&page, "other")
}

func (f *fleet) send(spans *fleetsim.SpanBatch, to *collector) {
	body, err := ptraceotlp.NewExportRequestFromTraces(spans.Traces(f.start)).MarshalProto()
	require.NoError(f.t, err)
	response, err := http.Post("http://"+to.address("otlp-http")+"/v1/traces", "application/x-protobuf", bytes.NewReader(body))
	require.NoError(f.t, err)
	defer response.Body.Close()
	require.Equal(f.t, http.StatusOK, response.StatusCode)
}

// finishedBy counts the requests that had their whole answer by a time.
func (f *fleet) finishedBy(end time.Duration) (count float64) {
	for _, r := range f.Requests {
		if r.End <= end && (r.Outcome == fleetsim.Met || r.Outcome == fleetsim.Slow) {
			count++
		}
	}
	return count
}
