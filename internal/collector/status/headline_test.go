package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func (c *counts) replica(name string, trouble tally.Trouble) *counts {
	c.replicas = append(c.replicas, tally.Replica{Name: name, Trouble: trouble})
	return c
}

func TestTheHeadlineNamesTheModelTheReplicaAndTheCause(t *testing.T) {
	const served = " were served within the limits, against a target of 90%"
	const against, ofSpansAgainst = " of requests" + served, " of finished requests" + served
	since := time.Date(2026, 3, 4, 11, 40, 38, 0, time.UTC)
	for want, count := range map[string]func(*counts){
		"No data: no request was judged by chat in the last 5 minutes.": func(*counts) {},
		"OK: 95.0%" + ofSpansAgainst + ".":                              func(c *counts) { c.spans("a", 10, 1).spans("m", 9, 1).spans("m", 1, 2000) },
		"Failing: for m, 61.0%" + against + "; replica pod-b is slower than its peers, and the main cause is clients that gave up waiting.": func(c *counts) {
			c.spans("big", 9000, 1).spans("m", 61, 1).spans("m", 9, 2000).scrape("m", scraped{fast: 70, drivenAway: 30}).replica("pod-b", tally.Slow)
		},
		"Failing: for m, 50.0%" + against + "; the main cause is the time to the whole answer.": func(c *counts) {
			c.scrape("m", scraped{fast: 50, slow: 50})
		},
		"Failing: for m, 89.996%" + ofSpansAgainst + "; the main cause is slowness that the spans do not explain.": func(c *counts) {
			c.spans("m", 89_996, 1).spans("m", 10_004, 2000)
		},
		"Failing: for m, 1 engine is stalled (pod-a).": func(c *counts) {
			c.spans("m", 9, 1).scrape("m", scraped{fast: 9}).now(tally.Condition{Stalled: []string{"pod-a"}}).replica("pod-a", tally.IsStalled)
		},
		"Failing: for m, no engine has served since Mar 4 11:40:38 UTC; replica pod-a is down, and the main cause of misses is an outage of 20 s.": func(c *counts) {
			c.spans("m", 9, 1).scrape("m", scraped{fast: 9, outage: 20, turnedAway: 5})
			c.now(tally.Condition{Outage: &tally.Outage{Start: since}}).replica("pod-a", tally.IsDown)
		},
		"Failing: for m, an outage turned away up to 5 requests; the main cause is an outage of 20 s.": func(c *counts) {
			c.spans("m", 900, 1).scrape("m", scraped{fast: 900, outage: 20, turnedAway: 5}).health(1, 0, 1)
		},
		"Failing: for m, the scrapes have stopped, and their last data came at Mar 4 11:40:38 UTC; the main cause of misses is the time to the whole answer.": func(c *counts) {
			c.scrape("m", scraped{fast: 50, slow: 50}).now(tally.Condition{Silent: true, LastScrape: since})
		},
		"At risk: for m, 70.0% to 100.0%" + against + ".": func(c *counts) { c.spans("m", 70, 1).scrape("m", scraped{fast: 70, stopped: 30}) },
	} {
		c := newCounts(t, chat)
		count(c)
		assert.Equal(t, want, c.status(t).Headline)
	}
}

func TestTheHeadlineNamesOnePolicyOfSeveral(t *testing.T) {
	r := newCounts(t, chat+", {name: batch, criteria: {server.e2e: 9s}}").spans("m", 9, 2000).status(t)
	assert.Contains(t, r.Headline, "Failing: for m under the policy chat, 0.0%")
}
