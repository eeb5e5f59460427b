// Package stored has the types that are written to storage.
// Their field names are the format: add fields, and never rename one or change its meaning. Times are Unix nanoseconds.
package stored

// State is all that one component stores.
type State struct {
	// Sheets has one entry for each policy's requests, and one for its engines.
	Sheets []Policy
	// InstanceID is the service.instance.id that the counts were sent under.
	InstanceID string
	// Seen is large, so it is saved only at shutdown.
	Seen []Generation
	// Targets came with format 2.
	Targets []Target
	// Availability came later, and the release that began format 2 passes over it.
	Availability []Availability
}

// Policy is one policy's groups.
type Policy struct {
	ID string
	// Selection is "" in the state of the first release, which did not record it.
	Selection string
	// Columns name the counts in each row.
	Columns []string
	Windows []Window
	Groups  []Group
}

// Window is a window. When counting for it began is not kept, or the time of a stop would dilute its rates.
type Window struct{ Length int64 }

// Group is the counts of one set of dimension values.
type Group struct {
	Group           string
	Start, LastSeen int64
	Totals          []float64
	Recent          []Bucket
	// Windows has the buckets of each of the policy's windows.
	Windows   [][]Bucket
	Delivered Delivery
}

// Bucket is the counts of one stretch of event time.
type Bucket struct {
	Start, Oldest int64
	Counts        []float64
}

// Delivery is the totals that a metrics pipeline had accepted, and their time.
type Delivery struct {
	Totals []float64
	Until  int64
}

// Generation is the fingerprints of items that were counted, and when the newest came.
type Generation struct {
	Items []uint64
	Last  int64
}
