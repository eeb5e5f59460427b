package incidents

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

const day = 24 * time.Hour

func TestWhatMakesASpell(t *testing.T) {
	const second, minute = time.Second, time.Minute
	spell := bad(phase{})
	for name, c := range map[string]struct {
		phases []phase
		target float64
		want   []string
	}{
		"misses within the budget":     {[]phase{{length: time.Hour, missed: 0.009}}, 0, nil},
		"a little over the budget":     {[]phase{calmPhase, bad(phase{length: time.Hour, missed: 0.02})}, 0, nil},
		"a few times the budget":       {[]phase{calmPhase, bad(phase{missed: 0.04})}, 0, []string{"20m0s to 25m0s"}},
		"a handful of misses":          {[]phase{calmPhase, bad(phase{length: 5 * second, missed: 0.2}), calmPhase}, 0, nil},
		"a handful that is the budget": {[]phase{{length: minute, traffic: 0.5}, bad(phase{length: 5 * second, missed: 0.14})}, 0, []string{"1m0s to 1m5s"}},
		"too few, though the budget":   {[]phase{{length: minute, traffic: 0.2}, bad(phase{length: 5 * second, missed: 0.08})}, 0, nil},
		"a burst":                      {[]phase{calmPhase, bad(phase{length: 5 * second}), calmPhase}, 0, []string{"20m0s to 20m5s"}},
		"a target of 1":                {[]phase{calmPhase, spell, calmPhase}, 1, []string{"20m0s to 25m0s"}},
		"bad from start to end":        {[]phase{spell}, 0, []string{"0s to 5m0s"}},
		"worse than an ordinary day":   {[]phase{{length: time.Hour, missed: 0.05}, spell, {length: time.Hour, missed: 0.05}}, 0, []string{"1h0m0s to 1h5m0s"}},
		"a lull":                       {[]phase{calmPhase, spell, {length: minute}, spell}, 0, []string{"20m0s to 31m0s"}},
		"two, the costlier first":      {[]phase{calmPhase, spell, {length: 3 * minute}, bad(phase{missed: 1})}, 0, []string{"28m0s to 33m0s", "20m0s to 25m0s"}},
		"an outage":                    {[]phase{calmPhase, {length: 5 * second, outage: true}, calmPhase}, 0, []string{"20m0s to 20m5s"}},
		"an outage with no caller":     {[]phase{calmPhase, {length: minute, outage: true, idle: true}}, 0, nil},
		"an outage after a spell":      {[]phase{calmPhase, spell, {length: minute}, {length: minute, outage: true}}, 0, []string{"20m0s to 25m0s", "26m0s to 27m0s"}},
		"a crash loop":                 {[]phase{calmPhase, {length: minute, outage: true}, {length: minute}, {length: minute, outage: true}}, 0, []string{"20m0s to 23m0s"}},
		"a queue that comes first":     {[]phase{calmPhase, {length: 40 * second, waiting: 200}, bad(phase{waiting: 300})}, 0, []string{"20m0s to 25m40s"}},
		"a load that long did no harm": {[]phase{calmPhase, {length: 5 * minute, waiting: 30}, bad(phase{waiting: 30})}, 0, []string{"24m50s to 30m0s"}},
		"a load within its scatter":    {[]phase{calmPhase, {length: minute, waiting: 3}, bad(phase{waiting: 300})}, 0, []string{"21m0s to 26m0s"}},
	} {
		assert.Equal(t, c.want, times(story{phases: c.phases, target: c.target}.incidents()), name)
	}
}

func TestTrafficThatRisesByDayWithNoHarmIsNoIncident(t *testing.T) {
	var hours []phase
	for hour := range 72 {
		load := 3 + 2*math.Sin(float64(hour)*math.Pi/12)
		hours = append(hours, phase{length: time.Hour, traffic: load, pace: load, waiting: load, missed: 0.002 * load})
	}
	assert.Empty(t, story{phases: hours, step: time.Minute}.incidents())
}

func TestOnlyTheCostliestAreKept(t *testing.T) {
	flapping := slices.Repeat([]phase{calmPhase, bad(phase{})}, 150)
	found := story{phases: append(flapping, calmPhase, bad(phase{missed: 1}))}.incidents()
	require.Len(t, found, 100)
	assert.Equal(t, []string{"62h50m0s to 62h55m0s"}, times(found[:1]))
}

func TestAShortIncidentKeepsItsTimesAndItsCauseInALongPeriod(t *testing.T) {
	for _, step := range []time.Duration{time.Minute, 10 * time.Minute} {
		calm := phase{length: 10 * day, missed: 0.003}
		s := story{replicas: 3, step: step, phases: []phase{
			calm, bad(phase{length: 10 * time.Minute, traffic: 3}),
			calm, bad(phase{length: 10 * time.Minute, pace: 4}),
			calm, bad(phase{length: 10 * time.Minute, missedByFirst: 0.9}), calm,
		}}
		assert.LessOrEqual(t, len(s.record().cells), 4096)
		found := s.incidents()
		require.Equal(t, []string{"240h0m0s to 240h10m0s", "480h10m0s to 480h20m0s", "720h20m0s to 720h30m0s"}, times(found), step)
		assert.Equal(t, []Cause{MoreTraffic, SlowerEngine, OneReplica}, []Cause{found[0].Cause, found[1].Cause, found[2].Cause}, step)
		assert.InDelta(t, 27_000, found[0].Missed, 1)
	}
}

func addSpan(r *Record, at time.Duration, missed bool, engine string) {
	j := tally.Judged{Request: &source.Request{Start: epoch.Add(at).UnixNano(), End: epoch.Add(at + time.Second).UnixNano(), Weight: 1}}
	if j.Judgement.Outcome = judge.Met; missed {
		j.Judgement.Outcome = judge.Missed
	}
	r.AddRequest(&j, engine)
}

func TestSpansThatComeReplicaByReplicaKeepAnIncidentsTimes(t *testing.T) {
	spans := new(Store).NewRecord(0.99)
	for _, engine := range []string{"a", "b", "c"} {
		for at := time.Duration(0); at < day; at += 2 * time.Second {
			addSpan(spans, at, engine == "c" && at > 9*time.Hour && at < 9*time.Hour+10*time.Minute, engine)
		}
	}
	found := Find(Sources{Spans: spans, JudgeBySpans: true}).Incidents
	require.Len(t, found, 1)
	assert.WithinDuration(t, epoch.Add(9*time.Hour), time.Unix(0, found[0].Start), 10*time.Second)
	assert.WithinDuration(t, epoch.Add(9*time.Hour+10*time.Minute), time.Unix(0, found[0].End), 10*time.Second)
	assert.Equal(t, []string{"c"}, found[0].Replicas)
}

func TestMissesAtRandomThatJustSpendTheBudgetAreNoIncident(t *testing.T) {
	dice, spans := rand.New(rand.NewPCG(1, 0)), new(Store).NewRecord(0.99)
	for at := time.Duration(0); at < day; at += 200 * time.Millisecond {
		addSpan(spans, at, dice.Float64() < 0.01, "")
	}
	assert.Empty(t, Find(Sources{Spans: spans, JudgeBySpans: true}).Incidents)
}

func TestEachRequestIsCountedByOneSource(t *testing.T) {
	scrapes, spans := story{phases: []phase{calmPhase, bad(phase{})}}.record(), new(Store).NewRecord(0.99)
	for i := range 100 {
		addSpan(spans, 21*time.Minute+time.Duration(i)*time.Second, true, "")
	}
	missed := func(s Sources) float64 {
		s.Spans, s.Scrapes = spans, []*Record{scrapes}
		found := Find(s).Incidents
		require.Len(t, found, 1)
		return found[0].Missed
	}
	assert.InDelta(t, 1500, missed(Sources{}), 0)
	assert.InDelta(t, 100, missed(Sources{JudgeBySpans: true}), 0)
	assert.InDelta(t, 1540, missed(Sources{Overdue: 40}), 0)

	scrapes = story{phases: []phase{calmPhase, bad(phase{errors: true})}}.record()
	assert.InDelta(t, 1600, missed(Sources{JudgeBySpans: true}), 0)
	assert.InDelta(t, 100, missed(Sources{JudgeBySpans: true, SharedEngines: true, Overdue: 40}), 0)
}

func TestRequestsWithNoTimeOrAWildOneAreNoIncident(t *testing.T) {
	spans := new(Store).NewRecord(0.99)
	for _, at := range []int64{0, math.MaxInt64} {
		spans.AddRequest(&tally.Judged{Request: &source.Request{Start: at, End: at, Weight: 100}, Judgement: judge.Judgement{Outcome: judge.Missed}}, "")
	}
	assert.Empty(t, Find(Sources{Spans: spans, JudgeBySpans: true}).Incidents)
}

// It reports the time for one scrape of one replica, which must not grow with the period.
func BenchmarkALongPeriod(b *testing.B) {
	for _, days := range []time.Duration{3, 30} {
		b.Run((days * day).String(), func(b *testing.B) {
			calm := phase{length: days * day / 2, missed: 0.003}
			s := story{replicas: 12, step: 15 * time.Second, phases: []phase{calm, bad(phase{traffic: 3}), calm}}
			for b.Loop() {
				require.Len(b, s.incidents(), 1)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(12*days*day/s.step), "ns/scrape")
		})
	}
}

func TestGroupsThatShareEnginesShareTheCostOfAnOutage(t *testing.T) {
	scrapes, spans := story{phases: []phase{calmPhase, {length: time.Minute, outage: true}}}.record(), new(Store).NewRecord(0.99)
	for second := range 1200 { // It is a tenth of the engine's requests.
		addSpan(spans, time.Duration(second)*time.Second, false, "")
	}
	found := Find(Sources{Spans: spans, Scrapes: []*Record{scrapes}, JudgeBySpans: true, SharedEngines: true}).Incidents
	require.Len(t, found, 1)
	assert.InDelta(t, 60, found[0].Missed, 1)
}
