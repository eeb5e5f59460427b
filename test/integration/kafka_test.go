package integration

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/collectortest"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fixture"
	"github.com/otelcol-slo/otelcol-slo/internal/testkit/loopback"
)

// The receiver and the exporter are the real ones. The broker is franz-go's kfake.
func TestAConsumerGroupCountsEverySpanOnce(t *testing.T) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(4, "llm_spans"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	start := func(example string, overrides ...string) *collectortest.Stage {
		s := collectortest.New(t)
		s.Env = []string{"KAFKA_BROKER=" + cluster.ListenAddrs()[0]}
		return s.Start(collectortest.Example(t, example), overrides...)
	}
	const quick = "connectors: {slo: {flush_interval: 100ms}}\nreceivers: {kafka: {heartbeat_interval: 200ms}}"
	producer, first, second := start("fleet-kafka-producer.yaml"), start("fleet-kafka-consumer.yaml", quick), start("fleet-kafka-consumer.yaml", quick)
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	admin := kadm.NewClient(client)
	require.True(t, loopback.Eventually(func() bool {
		groups, err := admin.DescribeGroups(t.Context(), "otelcol-slo")
		members := groups["otelcol-slo"].Members
		return err == nil && len(members) == 2 && !slices.ContainsFunc(members, func(m kadm.DescribedGroupMember) bool {
			assigned, ok := m.Assigned.AsConsumer()
			return !ok || len(assigned.Topics) == 0 || len(assigned.Topics[0].Partitions) != 2
		})
	}), "each consumer gets two partitions")
	sum := func(query string) float64 { return first.Metrics.Sum(query) + second.Metrics.Sum(query) }
	awaitCommitted := func() {
		require.True(t, loopback.Eventually(func() bool {
			lags, err := admin.Lag(t.Context(), "otelcol-slo")
			return err == nil && lags["otelcol-slo"].Lag.Total() == 0
		}))
	}

	for range 2 { // The second time is a retry of everything.
		producer.Send(fixture.Batches(t, "incident")...)
	}
	loopback.Eventually(func() bool { return sum("slo.requests") >= 328 })
	awaitCommitted()
	second.Stop()
	assert.Positive(t, first.Metrics.Sum("slo.requests"))
	assert.Positive(t, second.Metrics.Sum("slo.requests"))

	// The one that is left takes over where the other stopped.
	producer.Send(fixture.Batches(t, "steady")...)
	producer.Stop()
	loopback.Eventually(func() bool { return sum("slo.requests") >= 328+301 })
	first.Stop()
	assert.Equal(t, 328.0+301, sum("slo.requests"))
	assert.Equal(t, 45.0, sum("slo.requests slo.outcome=missed"))
}
