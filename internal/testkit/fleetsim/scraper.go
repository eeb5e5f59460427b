package fleetsim

import (
	"slices"
	"strings"
	"time"
)

const (
	slowestScrape = 3 * time.Second
	// batchTimeout is the time between two pieces of a scrape: the batch processor's default.
	batchTimeout = 200 * time.Millisecond
)

var upSeries = &identity{family: gauge("up")}

// target scrapes one pod, as the Prometheus receiver does.
type target struct {
	world *world
	pod   *pod
	// previous is what the last scrape had. A series that then goes missing gets a stale marker.
	previous []series
	// missedLast starts true, so that the first scrape is never left to chance.
	missedLast        bool
	unreachable, gone bool
	// betweenPieces, if set, splits the next scrape and is called in the middle of it.
	betweenPieces func()
}

func newTarget(p *pod) *target {
	w := p.world
	t := &target{world: w, pod: p, missedLast: true}
	w.after(w.scraping.between(time.Millisecond, w.Scraping.Interval).Truncate(time.Millisecond), t.tick)
	return t
}

func (t *target) tick() {
	w := t.world
	scrape := &Scrape{Pod: t.pod.Pod, At: w.now, Removed: t.gone}
	if t.gone {
		t.markStale(scrape)
		t.deliver(scrape)
		return
	}
	w.after(w.Scraping.Interval, t.tick)
	var delay time.Duration
	if w.scraping.chance(w.Scraping.Slow) {
		delay = w.scraping.between(0, min(slowestScrape, w.Scraping.Interval/2))
	}
	w.after(delay, func() { t.read(scrape) })
}

func (t *target) read(scrape *Scrape) {
	w := t.world
	if w.collectorDown {
		t.previous = nil
		return
	}
	lost := !t.missedLast && w.scraping.chance(w.Scraping.Lost)
	failed := !t.missedLast && w.scraping.chance(w.Scraping.Failed)
	t.missedLast = lost || failed

	up := series{identity: upSeries}
	if !failed && !t.unreachable {
		scrape.series = t.exposed()
	}
	if len(scrape.series) > 0 {
		scrape.Answered = true
		up.value = 1
	}
	scrape.series = append(scrape.series, up)
	t.markStale(scrape)
	if lost {
		return
	}
	if live := t.pod.live(); live != nil && scrape.Answered {
		live.noteScrape()
	}
	t.deliver(scrape)
}

// exposed returns what the pod's /metrics has, which is nothing if nobody listens.
func (t *target) exposed() (all []series) {
	w := t.world
	for _, p := range t.pod.processes {
		if p.exited && !w.facts.behindAgent {
			continue
		}
		own := p.registry.snapshot()
		if p.exited && w.now > p.exitedAt+agentKeepsGauges {
			own = slices.DeleteFunc(own, func(s series) bool { return s.kind == gaugeType })
		}
		all = append(all, own...)
	}
	return all
}

// markStale adds the markers, and puts the series of each metric together.
func (t *target) markStale(scrape *Scrape) {
	current := slices.Clone(scrape.series)
	for i, old := range t.previous {
		if unmoved := i < len(current) && current[i].identity == old.identity; !unmoved && !slices.ContainsFunc(current, old.sameAs) {
			scrape.series = append(scrape.series, series{identity: old.identity, stale: true})
		}
	}
	t.previous = current
	slices.SortStableFunc(scrape.series, func(a, b series) int { return strings.Compare(a.name, b.name) })
}

func (t *target) deliver(scrape *Scrape) {
	w := t.world
	send := func(part []series) {
		if !w.collectorDown && len(part) > 0 {
			w.emit(Event{Scrape: &Delivery{Scrape: scrape, part: part}})
		}
	}
	if w.scraping.chance(w.Scraping.Doubled) {
		w.after(w.scraping.between(time.Second/2, 2*time.Second), func() { send(scrape.series) })
	}
	if len(scrape.series) < 2 || (t.betweenPieces == nil && !w.scraping.chance(w.Scraping.Split)) {
		send(scrape.series)
		return
	}
	cut := 1 + w.scraping.IntN(len(scrape.series)-1)
	pieces := [][]series{scrape.series[:cut], scrape.series[cut:]}
	if w.scraping.chance(0.5) { // The receiver gives metrics in no fixed order.
		slices.Reverse(pieces)
	}
	send(pieces[0])
	if t.betweenPieces != nil {
		w.after(batchTimeout/2, t.betweenPieces)
		t.betweenPieces = nil
	}
	w.after(batchTimeout, func() { send(pieces[1]) })
}

func (p *process) noteScrape() {
	now := p.world.now
	if p.firstScraped == 0 {
		p.firstScraped = now
	}
	p.lastScraped = now
	p.pod.service.lastScraped = now
	for _, e := range p.engines {
		e.meters.noteScrape()
	}
}
