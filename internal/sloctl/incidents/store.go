package incidents

import "github.com/otelcol-slo/otelcol-slo/internal/offered"

const (
	// storeBytes is about what the cells of all records may take together.
	storeBytes = 64 << 20
	// bytesPerCell and bytesPerReplica are what a cell takes, and what each replica adds to it.
	bytesPerCell, bytesPerReplica = 600, 100
	// A record has room for maxCells if memory allows, and for minCells in any case.
	minCells, maxCells = 256, 4096
)

// Store shares memory among records. The more there are, and the more replicas each has, the fewer cells and incidents each keeps.
// The zero value is ready for use.
type Store struct{ records int }

// NewRecord takes the share of requests that are to meet the policy.
func (s *Store) NewRecord(target float64) *Record {
	s.records++
	return &Record{timeline{allowed: 1 - target, store: s, room: maxCells}, map[string]*offered.Histograms{}}
}

// room is how many cells of so many replicas a record may have.
func (s *Store) room(replicas int) int {
	return max(minCells, storeBytes/s.records/(bytesPerCell+replicas*bytesPerReplica))
}
