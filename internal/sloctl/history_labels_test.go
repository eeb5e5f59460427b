package sloctl

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fleetsim"
)

var longAgo = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// scraped is a simulated fleet as a server holds it.
type scraped struct {
	model.Matrix
	length time.Duration
}

func scrapeFleet(t *testing.T, s fleetsim.Scenario) scraped {
	var store fakeprom.Store
	store.AddRun(t, fleetsim.Simulate(s), longAgo, model.LabelSet{"namespace": "llm"})
	return scraped{store.Matrix(), s.Length()}
}

func (s scraped) eval(t *testing.T, flags string) result {
	return sloctl(t, "", "eval --slo server.ttft:1000 --target 0.9"+during(longAgo, longAgo.Add(s.length))+flags+" "+fakeprom.Serve(s.Matrix).Start(t))
}

// changed returns a copy of each series, less those that the change leaves empty.
func (s scraped) changed(changes ...func(*model.SampleStream)) scraped {
	copied := scraped{length: s.length}
	for _, stream := range s.Matrix {
		own := &model.SampleStream{Metric: stream.Metric.Clone(), Values: slices.Clone(stream.Values)}
		for _, change := range changes {
			change(own)
		}
		if len(own.Values) > 0 {
			copied.Matrix = append(copied.Matrix, own)
		}
	}
	return copied
}

func (s scraped) and(other scraped) scraped {
	return scraped{slices.Concat(s.Matrix, other.Matrix), s.length}
}

func labelled(name model.LabelName, value model.LabelValue) func(*model.SampleStream) {
	return func(s *model.SampleStream) { s.Metric[name] = value }
}

func later(by time.Duration) func(*model.SampleStream) {
	return func(s *model.SampleStream) {
		for i := range s.Values {
			s.Values[i].Timestamp = s.Values[i].Timestamp.Add(by)
		}
	}
}

func without(from, to time.Duration) func(*model.SampleStream) {
	return func(s *model.SampleStream) {
		s.Values = slices.DeleteFunc(s.Values, func(p model.SamplePair) bool {
			since := p.Timestamp.Time().Sub(longAgo)
			return from <= since && since < to
		})
	}
}

func withoutUp(s *model.SampleStream) {
	if s.Metric[model.MetricNameLabel] == "up" {
		s.Values = nil
	}
}

// podAs leaves only that label to tell the engines apart.
func podAs(label model.LabelName) func(*model.SampleStream) {
	return func(s *model.SampleStream) {
		s.Metric[label] = s.Metric["pod"]
		s.Metric["instance"] = "localhost:8000"
		delete(s.Metric, "pod")
	}
}

func ifWholeBound(change, otherwise func(*model.SampleStream)) func(*model.SampleStream) {
	return func(s *model.SampleStream) {
		if le := string(s.Metric["le"]); le != "" && !strings.ContainsAny(le, ".I") {
			change(s)
		} else {
			otherwise(s)
		}
	}
}

func twoPodsWithASurge() fleetsim.Scenario {
	s := fleetsim.Default()
	s.Models[0].Replicas = 2
	s.Clients.Patience = 10 * time.Second
	s.Faults = []fleetsim.Fault{{Kind: fleetsim.Surge, At: time.Minute, For: 40 * time.Second, Factor: 20}}
	return s
}

func TestTheWayThatAFleetIsStoredChangesNoFigure(t *testing.T) {
	plain := scrapeFleet(t, twoPodsWithASurge())
	want := plain.eval(t, "--json").objects(t)[0]
	require.Positive(t, want["details/engine/abandoned"])
	pair := func(label model.LabelName) scraped {
		return plain.changed(labelled(label, "a"), without(70*time.Second, 170*time.Second)).
			and(plain.changed(labelled(label, "b"), later(time.Second), without(180*time.Second, 280*time.Second)))
	}
	for name, stored := range map[string]scraped{
		"underscores for colons": plain.changed(func(s *model.SampleStream) {
			s.Metric["__name__"] = model.LabelValue(strings.Replace(string(s.Metric["__name__"]), ":", "_", 1))
		}),
		"through a relay": plain.changed(func(s *model.SampleStream) {
			for _, name := range []model.LabelName{"job", "instance", "pod"} {
				s.Metric["exported_"+name], s.Metric[name] = s.Metric[name], "relay"
			}
		}),
		"a model_name of the target's own": plain.changed(func(s *model.SampleStream) {
			if own := s.Metric["model_name"]; own != "" {
				s.Metric["exported_model_name"] = own
			}
			s.Metric["model_name"] = "a pod's label"
		}),
		"bounds that change their spelling": plain.changed(ifWholeBound(without(100*time.Second, time.Hour), without(0, 0))).
			and(plain.changed(ifWholeBound(without(0, 100*time.Second), without(0, time.Hour)), func(s *model.SampleStream) { s.Metric["le"] += ".0" })),
		"a pair by prometheus_replica":           pair("prometheus_replica"),
		"a pair by replica":                      pair("replica"),
		"a pair by __replica__":                  pair("__replica__"),
		"a pair with no up":                      pair("replica").changed(withoutUp),
		"two jobs":                               plain.and(plain.changed(labelled("job", "again"), labelled("service", "chat"), later(2*time.Second))),
		"two engines at one address, by job":     plain.changed(podAs("job")),
		"two engines at one address, by replica": plain.changed(podAs("replica")),
		"a pair of those":                        pair("prometheus_replica").changed(podAs("job")),
		"beside another program": plain.and(plain.changed(labelled("instance", "shop:80"), func(s *model.SampleStream) {
			if strings.HasPrefix(string(s.Metric["__name__"]), "vllm") {
				s.Values = nil
			}
		})),
	} {
		t.Run(name, func(t *testing.T) {
			got := stored.eval(t, "--json --by gen_ai.request.model")
			assert.Empty(t, got.stderr)
			require.Len(t, got.objects(t), 1)
			assert.Equal(t, "chat", got.objects(t)[0]["details/group/gen_ai.request.model"])
			assertSameEngines(t, want, got.objects(t)[0])
		})
	}
}

func TestATargetsLabelsGroupSelectAndName(t *testing.T) {
	plain := scrapeFleet(t, twoPodsWithASurge())
	quiet := scrapeFleet(t, fleetsim.Default())
	both := plain.changed(labelled("team", "search")).and(quiet.changed(labelled("namespace", "staging"), labelled("team", "ads")))
	offered := func(s scraped, flags string) (counts []any) {
		for _, object := range s.eval(t, "--json "+flags).objects(t) {
			counts = append(counts, object["details/engine/offered"])
		}
		return counts
	}
	want := slices.Concat(offered(plain, ""), offered(quiet, ""))
	assert.Equal(t, want, offered(both, "--by namespace"))
	assert.Equal(t, want, offered(both, "--by k8s.namespace.name"))
	assert.Equal(t, []any{want[1], want[0]}, offered(both, "--by team"))
	assert.Equal(t, want[:1], offered(both, `--selector {team="search",model_name="chat"}`))

	pod, instance := string(plain.Matrix[0].Metric["pod"]), string(plain.Matrix[0].Metric["instance"])
	assert.Contains(t, plain.eval(t, "--json").stdout, `"name":"`+pod+`"`)
	assert.Contains(t, plain.changed(func(s *model.SampleStream) { delete(s.Metric, "pod") }).eval(t, "--json").stdout, `"name":"`+instance+`"`)
}
