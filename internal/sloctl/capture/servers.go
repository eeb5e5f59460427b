package capture

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
	"github.com/otelcol-slo/otelcol-slo/internal/walk"
)

// clockSkew is how far an engine's clock may be behind the one that named the files.
const clockSkew = time.Minute

// backToBack is the longest gap within one recording. After a longer one, what the engine served between two runs belongs to neither.
const backToBack = time.Minute

// splitServers returns each server's scrapes, in order.
func splitServers(byFolder map[string][]*Scrape, warn func(string)) (servers [][]*Scrape) {
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		all := inOrder(byFolder[folder])
		series, strays := seriesByName(all)
		if !overlap(series) {
			servers = append(servers, all)
			continue
		}
		warn(fmt.Sprintf("%s: the file names show %d series of scrapes over the same time, which are taken for as many servers", folder, len(series)))
		for _, s := range strays {
			s.Doubt = s.File + " was left out, as its name does not say which of the folder's servers it is from"
		}
		servers = append(servers, series...)
	}
	return servers
}

// joinRuns takes back-to-back recordings of one process for one server. Apart, both would seem to be present at once.
func joinRuns(servers [][]*Scrape) [][]*Scrape {
	for i := 0; i < len(servers); i++ {
		before := slices.IndexFunc(servers, func(list []*Scrape) bool { return servers[i][0].continues(list[len(list)-1]) })
		if before >= 0 && before != i {
			servers[before] = slices.Concat(servers[before], servers[i])
			servers = slices.Delete(servers, i, i+1)
			i--
		}
	}
	return servers
}

// continues tells that a scrape came soon after another, from an engine that was born at the same instant.
func (s *Scrape) continues(before *Scrape) bool {
	if s.created == 0 || s.created != before.created || before.Time == 0 || s.Time <= before.Time {
		return false
	}
	return s.progress >= before.progress && s.Time.AsTime().Sub(before.Time.AsTime()) <= backToBack
}

// seriesByName gathers the sorted scrapes whose names differ only in their time. The series are in the order of their starts.
func seriesByName(sorted []*Scrape) (series [][]*Scrape, strays []*Scrape) {
	var all [][]*Scrape
	index := map[string]int{}
	for _, s := range sorted {
		if s.Time == 0 {
			strays = append(strays, s)
			continue
		}
		before, after := aroundTime(s.File)
		name := before + "/" + after
		if _, found := index[name]; !found {
			index[name], all = len(all), append(all, nil)
		}
		all[index[name]] = append(all[index[name]], s)
	}
	for _, list := range all {
		if len(list) > 1 {
			series = append(series, list)
		} else {
			strays = append(strays, list...)
		}
	}
	return series, strays
}

func overlap(series [][]*Scrape) bool {
	for i := 1; i < len(series); i++ {
		if before := series[i-1]; series[i][0].Time < before[len(before)-1].Time {
			return true
		}
	}
	return false
}

// shows is which kinds of evidence a scrape has.
type shows struct {
	firstTokens, ends, responses, load bool
	// needsFirstTokens tells that the engine's abandoned requests are found from them, unless there are responses.
	needsFirstTokens bool
}

func (s *shows) note(known *source.Metric, metric pmetric.Metric) {
	if known.Part == source.Created {
		return
	}
	switch known.Role {
	case source.TTFT:
		s.firstTokens = true
	case source.E2E, source.Success, source.Ended:
		s.ends, s.needsFirstTokens = true, s.needsFirstTokens || known.Source.CountsAbandoned
	case source.Answered:
		s.responses = true
	case source.Running, source.Waiting:
		for _, point := range walk.Numbers(metric).All() {
			s.load = s.load || point.DoubleValue() > 0
		}
	default:
	}
}

// doubtServers marks the scrapes that leave their server's counts open.
func doubtServers(servers [][]*Scrape) {
	hasCounts := func(list []*Scrape) bool {
		return slices.ContainsFunc(list, func(s *Scrape) bool { return s.hasCounts })
	}
	anyCounts := slices.ContainsFunc(servers, hasCounts)
	anySeries := slices.ContainsFunc(servers, func(list []*Scrape) bool { return len(list) > 1 })
	for _, list := range servers {
		last := list[len(list)-1]
		// An engine that has served nothing may list no counts.
		idle := anyCounts && !slices.ContainsFunc(list, func(s *Scrape) bool { return s.shows.load || s.progress > 0 })
		switch {
		case idle:
		case !last.shows.ends:
			last.Doubt = last.File + " is its server's last scrape, and has no count of finished requests"
		case last.shows.needsFirstTokens && !last.shows.firstTokens && !last.shows.responses:
			last.Doubt = last.File + " is its server's last scrape, and lacks the TTFT histogram that shows abandoned requests"
		case len(list) == 1 && anySeries:
			last.Doubt = last.File + " is its server's only scrape, so it covers another time than those of the other servers"
		}
		for i := 1; i < len(list); i++ {
			if !list[i].canFollow(list[i-1]) {
				list[i].Doubt = fmt.Sprintf("%s and %s seem to be of two servers or runs: give each a folder of its own, and put the Unix time in the file names", list[i-1].File, list[i].File)
				break
			}
		}
	}
}

// canFollow tells whether one server can be shown to have given both scrapes, in this order.
func (s *Scrape) canFollow(before *Scrape) bool {
	switch {
	case s.created == 0 || before.created == 0 || s.created == before.created:
		return true
	case s.created < before.created, before.Time == 0, s.Time <= before.Time:
		return false
	default: // An engine that was there at the scrape before is not that engine's restart.
		return s.created >= float64(before.Time.AsTime().Add(-clockSkew).Unix())
	}
}
