package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoLeaversAreClaimedOnlyWhereTheyWouldShow(t *testing.T) {
	c := newCounts(t, chat).spans("seen", 9, 1).scrape("seen", scraped{fast: 9}).scrape("idle", scraped{blind: true})
	assert.Equal(t, new(0.0), c.status(t).Policies[0].EngineRequests.Abandoned)
	assert.Contains(t, c.get("/").Body.String(), "0 left early")

	c.spans("blind", 9, 1).scrape("blind", scraped{fast: 9, blind: true})
	assert.Nil(t, c.status(t).Policies[0].EngineRequests.Abandoned)
	page := c.get("/?q=blind").Body.String()
	assert.NotContains(t, page, "0 left early")
	assert.NotContains(t, page, "It counts requests that never finished")
	assert.Contains(t, page, "do not show how many left early")

	c.scrape("seen", scraped{stopped: 2})
	assert.Equal(t, new(2.0), c.status(t).Policies[0].EngineRequests.Abandoned)
}

// earlier counts something before the shortest window.
func (c *counts) earlier(count func()) *counts {
	c.at = c.at.Add(-10 * time.Minute)
	count()
	c.at = c.at.Add(10 * time.Minute)
	return c
}

func TestScrapesThatStoppedGiveNoCounts(t *testing.T) {
	c := newCounts(t, chat)
	p := c.earlier(func() { c.scrape("m", scraped{fast: 9}) }).spans("m", 9, 1).status(t).Policies[0]
	assert.Equal(t, Spans, p.Basis)
	assert.Nil(t, p.EngineRequests)
	assert.NotContains(t, c.get("/").Body.String(), "left early")
}

func TestSpansThatStoppedGiveNoGoodput(t *testing.T) {
	c := newCounts(t, chat)
	p := c.earlier(func() { c.spans("m", 9, 1) }).scrape("m", scraped{fast: 9}).status(t).Policies[0]
	assert.Equal(t, Histograms, p.Basis)
	assert.Nil(t, p.GoodputRequests)
}

func TestOneModelIsNotGivenTheEnginesOfAnother(t *testing.T) {
	groups := newCounts(t, chat).spans("a", 9, 1).scrape("b", scraped{outage: 20}).status(t).Policies[0].Groups
	require.Len(t, groups, 2)
	assert.Equal(t, map[string]State{"a": OK, "b": Failing}, map[string]State{groups[0].Name: groups[0].State, groups[1].Name: groups[1].State})
}
