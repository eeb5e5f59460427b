package scrape

// PointResult is what became of a data point of an engine's metric.
type PointResult uint8

// The results. Used points count for a policy, and Unmatched ones only for load and health.
const (
	Used PointResult = iota
	Unmatched
	NoValue
	Invalid
	Repeated
	OutOfOrder
	StaleScrape
	OverLimit
	NumPointResults
)

func (r PointResult) String() string {
	return [...]string{"used", "unmatched", "no_value", "invalid", "repeated", "out_of_order", "stale_page", "over_limit"}[r]
}

// PointCounts counts points by their result.
type PointCounts [NumPointResults]int64
