// Package emit turns a snapshot into OTLP metrics, and keeps track of what each metrics pipeline has accepted.
//
// A new group's cumulative counters are sent as zeros at its first flush and until zero_hold has passed, so that rate()
// sees their first increase. Deltas carry real counts at once, and each starts where the last one ended.
//
// If an export is refused, the next one includes its counts, and the error never reaches whoever sent the spans. A
// pipeline reports one result for all its exporters, so if one of them refuses a delta, the others get it twice.
// At shutdown, the counts that a pipeline has not yet accepted go first.
//
// A series ends when its window empties or its group expires, and every gauge ends at shutdown.
package emit
