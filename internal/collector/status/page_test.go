package status

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/assess"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
	"github.com/otelcol-slo/otelcol-slo/internal/view"
)

// main returns the part of a page that has the policies.
func (c *counts) main(target string) string {
	return regexp.MustCompile(`(?s)<main.*</main>`).FindString(c.get(target).Body.String())
}

func TestAFilterHidesWhatItDoesNotMatch(t *testing.T) {
	c := newCounts(t, chat+", {name: batch, criteria: {server.e2e: 9s}}").spans("m", 9, 1).spans("other", 9, 2000).replica("pod-b", tally.NoTrouble)
	for _, shown := range []string{"batch", "other", ">50.0%<"} {
		assert.Contains(t, c.main("/"), shown)
		assert.NotContains(t, c.main("/?q=POD-B"), shown)
	}
	assert.Contains(t, c.main("/?q=POD-B"), "<b>m</b>")
	assert.NotContains(t, c.main("/?q=batch"), "chat")
	assert.NotContains(t, c.main("/?q=nothing"), "<section")
}

func TestAGroupInUseStaysWhenItIsNoLongerAmongTheWorst(t *testing.T) {
	c := newCounts(t, chat).spans("calm", 9, 1)
	id := regexp.MustCompile(`group-\w+`).FindString(c.main("/"))
	for i := range groupsPerPage {
		c.spans(fmt.Sprint("bad", i), 9, 2000)
	}
	assert.NotContains(t, c.main("/"), "calm")
	assert.Contains(t, c.main("/?keep="+id), "calm")
	assert.NotContains(t, c.main("/?q=bad&keep="+id), "calm")
}

func TestLeaversAndOutagesAreAmongTheCauses(t *testing.T) {
	c := newCounts(t, chat).spans("m", 3, 2000).scrape("m", scraped{slow: 3, drivenAway: 40, stopped: 99, outage: 20, turnedAway: 7})
	var rows []string
	for _, row := range regexp.MustCompile(`<tr><td>([^<]*)</td><td>([^<]*)</td><td><progress`).FindAllStringSubmatch(c.main("/"), -1) {
		rows = append(rows, row[1]+": "+row[2])
	}
	assert.Equal(t, []string{"clients that gave up waiting: 40", "an outage of 20 s: up to 7", "slowness that the spans do not explain: 3"}, rows)
}

func TestUnknownTokensAreNotZeroTokens(t *testing.T) {
	c := newCounts(t, chat).spans("m", 9, 1)
	p := c.status(t).Policies[0]
	require.NotNil(t, p.GoodputRequests)
	assert.Nil(t, p.GoodputTokens)
	assert.Nil(t, p.Groups[0].GoodputTokens)
	assert.NotContains(t, c.main("/"), "tokens/s")
	assert.Zero(t, newCounts(t, chat).spans("m", 9, 2000).status(t).Policies[0].GoodputTokens.Upper, "no request was good")
}

func TestAPolicyHasNoGoodputWhileASmallModelSendsNoSpans(t *testing.T) {
	c := newCounts(t, chat).spans("a", 900, 1).scrape("a", scraped{fast: 900}).scrape("b", scraped{fast: 9})
	assert.Nil(t, c.status(t).Policies[0].GoodputRequests)
	assert.NotNil(t, c.spans("", 9, 1).status(t).Policies[0].GoodputRequests, "its spans name no model")
}

func TestOneStopButtonInTheLastStepDrawsNoPlunge(t *testing.T) {
	atLeast := func(last scraped) string {
		c := newCounts(t, chat).spans("m", 9, 1).scrape("m", scraped{fast: 9})
		c.at = c.at.Add(30 * time.Second)
		return regexp.MustCompile(`class="line good" d="([^"]*)"`).FindStringSubmatch(c.scrape("m", last).main("/"))[1]
	}
	const bottom = " 1000"
	assert.NotContains(t, atLeast(scraped{stopped: 1}), bottom)
	assert.Contains(t, atLeast(scraped{drivenAway: 1}), bottom)
}

func TestTheTimelineDoesNotWidenAnOutage(t *testing.T) {
	chat := newCounts(t, chat).Policies[0].Policy
	for _, test := range []struct {
		secondsInEachMinute []float64
		want                []stretch
	}{
		{[]float64{0, 10, 0}, []stretch{{85, 95}}},
		{[]float64{5, 60, 60, 10, 0}, []stretch{{55, 190}}},
		{[]float64{10, 0, 10}, []stretch{{25, 35}, {145, 155}}},
		{[]float64{10, 10, 10, 10}, []stretch{{50, 70}, {170, 190}}},
	} {
		var steps []step
		for i, seconds := range test.secondsInEachMinute {
			st := step{from: float64(60 * i), to: float64(60 * (i + 1))}
			st.Engines = new(tally.NewEngines(chat))
			st.Engines.AddTime(60, seconds)
			steps = append(steps, st)
		}
		assert.Equal(t, test.want, outages(steps), test.secondsInEachMinute)
	}
}

func TestTheCardsLeaveOutZerosAndClaimOnlyTheTokensThatAreKnown(t *testing.T) {
	f := figuresView{Summary: Summary{
		Requests: Outcomes{Met: 9, Missed: 1200}, EngineRequests: &Results{Abandoned: new(0.0), Rejected: 2},
		SpanAttainment: &view.Bounds{}, GoodputTokens: &view.Bounds{Lower: new(434.53), Upper: 500},
	}}
	assert.Equal(t, "1,200 missed, 2 rejected.", f.RequestsNote())
	assert.Equal(t, "at least 434 tokens/s", f.TokenRate())

	f.Basis, f.EngineRequests.Finished = assess.Histograms, 50_000
	assert.Equal(t, "50,000 finished 2 rejected.", f.RequestsFigure()+" "+f.RequestsNote(), "the spans are too few to count")
	assert.False(t, figuresView{Summary: Summary{EngineRequests: &Results{}}}.HasRequests())
}

func TestThePeriodCoversPoliciesWithDifferentWindows(t *testing.T) {
	r := Report{Policies: []Policy{{WindowSeconds: 300}, {WindowSeconds: 60}}}
	assert.Contains(t, r.Heading().Facts[0].Value, "by policy, the 60 s to 5 min up to")
}
