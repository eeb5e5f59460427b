// Package collector wires the steps together and runs them on a clock. The processor and the connector are
// shells around it.
//
// Each metrics pipeline of a component gets all its metrics, and a blocked one does not delay the others. A component
// that is in none emits nothing, and counts only if its status page is on.
//
// # What storage keeps
//
// A cumulative counter never resumes below a value that was sent, unless the disk lost a write or the state came from
// a backup. A crash loses the record of which spans were seen. It can also repeat a delta that was accepted after the
// last save, if that export was a retry or took over half a flush interval. Requests that wait for another span or
// leg are not stored.
//
// While saves fail, the state is marked as behind. A start that finds the mark keeps the windows, and starts the
// counters from zero and the engines from a new baseline. If not even the mark can be written, a restart brings back
// the stored totals under their old start times, which rate() takes for a burst.
//
// A policy starts from zero when its digest, match or conditions change, when the dimensions do, or when derive_tpot
// does and the policy has server.tpot. A new window fills from the restart on. Under a lower cardinality_limit, the
// restored groups stay until they expire. The first release did not record match, conditions or derive_tpot, so its
// state is restored whatever they are now.
package collector
