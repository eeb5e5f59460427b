package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A pause parts two runs if it is long by the clock, against the whole, and against the usual time between requests.
const (
	minPause         = 30 * time.Second
	minPauseShare    = 0.05
	minPauseSpacings = 50
)

// notePooledRuns warns, once, where a policy's requests seem to be of separate runs.
func (e *evaluator) notePooledRuns(paths []string) {
	for i := range e.Policies {
		own := slices.DeleteFunc(e.evaluationsOf(i), func(found *Evaluation) bool { return found.Run != "" })
		pause, partsRuns := longestPause(own)
		if partsRuns && !slices.ContainsFunc(own, func(found *Evaluation) bool { return pause.hasOutage(found.Outages) }) {
			e.warn(fmt.Sprintf("no request ended for %s after %s, so this may be several runs, pooled as one and with the pause in their rates: "+
				"use sloctl compare OLD NEW to compare them, or --from and --to to pick one", pause.Length().Round(time.Second), clockTime(pause.Start)))
			return
		}
	}
	// Runs that were recorded side by side look like replicas of one run, so the note allows for both.
	hasRequests := func(found *Evaluation) bool { return found.Run == "" && found.Requests.Total() > 0 }
	if len(paths) == 2 && !e.hasLegs() && slices.ContainsFunc(e.evaluations, hasRequests) && laidOutAlike(paths[0], paths[1]) {
		e.warn(fmt.Sprintf("%s and %s are pooled as one run, which suits replicas: if they are separate runs, use sloctl compare OLD NEW", paths[0], paths[1]))
	}
}

// hasLegs tells that some engines only prefill, and so have folders of their own in one run.
func (e *evaluator) hasLegs() bool {
	return len(e.Config.Prefill) > 0 || slices.ContainsFunc(e.evaluations, func(found *Evaluation) bool { return found.SplitLegs })
}

// laidOutAlike tells that two folders have an entry of the same name, which one run's rotated files, or its spans and scrapes, do not.
func laidOutAlike(one, other string) bool {
	entries, err := os.ReadDir(one)
	return err == nil && slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		own, ownErr := os.Stat(filepath.Join(one, entry.Name()))
		twin, twinErr := os.Stat(filepath.Join(other, entry.Name()))
		return ownErr == nil && twinErr == nil && !os.SameFile(own, twin) && !strings.HasPrefix(entry.Name(), ".")
	})
}

func longestPause(evaluations []*Evaluation) (longest Period, partsRuns bool) {
	var ends []int64
	for _, e := range evaluations {
		for _, m := range e.Timeline.Moments() {
			ends = append(ends, m.Start)
		}
	}
	slices.Sort(ends)
	for i := 1; i < len(ends); i++ {
		if pause := (Period{ends[i-1], ends[i]}); pause.Length() > longest.Length() {
			longest = pause
		}
	}
	if longest.Length() < minPause {
		return Period{}, false
	}
	pause, length := float64(longest.Length()), float64(ends[len(ends)-1]-ends[0])
	return longest, pause > minPauseShare*length && pause > minPauseSpacings*(length-pause)/totalRequests(evaluations)
}
