package status

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

func TestNoLeaversAreClaimedOnlyWhereTheyWouldShow(t *testing.T) {
	c := newCounts(t, chat).spans("seen", 9, 1).scrape("seen", scraped{fast: 9}).scrape("idle", scraped{blind: true})
	assert.Equal(t, new(0.0), c.status(t).Policies[0].EngineRequests.Abandoned)
	assert.NotContains(t, c.get("/?q=seen").Body.String(), "left early")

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
	assert.Equal(t, assess.Spans, p.Basis)
	assert.Nil(t, p.EngineRequests)
	assert.NotContains(t, c.get("/").Body.String(), "left early")
}

func TestSpansThatStoppedGiveNoGoodput(t *testing.T) {
	c := newCounts(t, chat)
	p := c.earlier(func() { c.spans("m", 9, 1) }).scrape("m", scraped{fast: 9}).status(t).Policies[0]
	assert.Equal(t, assess.Histograms, p.Basis)
	assert.Nil(t, p.GoodputRequests)
}

func TestOneModelIsNotGivenTheEnginesOfAnother(t *testing.T) {
	groups := newCounts(t, chat).spans("a", 9, 1).scrape("b", scraped{outage: 20, turnedAway: 5}).status(t).Policies[0].Groups
	require.Len(t, groups, 2)
	assert.Equal(t, map[string]State{"a": OK, "b": Failing}, map[string]State{groups[0].Name: groups[0].State, groups[1].Name: groups[1].State})
}

func TestAPolicyHasNoGoodputWhileABusyGroupHasNoSpans(t *testing.T) {
	c := newCounts(t, chat)
	c.earlier(func() { c.spans("a", 9, 1).spans("b", 9, 1) }).spans("a", 900, 1).scrape("a", scraped{fast: 900})
	assert.NotNil(t, c.status(t).Policies[0].GoodputRequests)
	assert.Nil(t, c.scrape("b", scraped{fast: 9}).status(t).Policies[0].GoodputRequests)
}

func TestRequestsThatNeverEndedAreShown(t *testing.T) {
	c := newCounts(t, chat).scrape("m", scraped{fast: 9, turnedAway: 4}).now(tally.Condition{Overdue: 7})
	p := c.status(t).Policies[0]
	assert.Equal(t, []float64{7, 4}, []float64{p.EngineRequests.Overdue, p.Groups[0].EngineRequests.TurnedAway})
	assert.Regexp(t, `7 overdue, up to 4 turned away`, c.get("/").Body.String())
}

func TestSpansBeforeTheWindowAreNotMissing(t *testing.T) {
	c := newCounts(t, chat)
	c.earlier(func() { c.spans("m", 40, 1) }).spans("m", 10, 1).scrape("m", scraped{fast: 50})
	assert.Equal(t, OK, c.status(t).State)
	assert.Equal(t, AtRisk, c.scrape("m", scraped{fast: 50}).status(t).State)
}

func TestOnlyASilentGroupThatWasBusyKeepsItsPolicyFromOK(t *testing.T) {
	c := newCounts(t, chat).scrape("busy", scraped{fast: 9}).scrape("m", scraped{})
	c.now(tally.Condition{Silent: true, LastScrape: c.at})
	assert.Equal(t, OK, c.status(t).State)
	assert.Equal(t, NoData, c.scrape("m", scraped{fast: 9}).status(t).State)
}
