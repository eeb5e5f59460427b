// Package promrules writes Prometheus rules in short layers over the Collectors' counters. Targets
// and criteria are read from the Collectors' gauges, so the rules do not depend on the policies.
//
// Only within a group does a rule see what was just recorded, so a page shares its group with all that it waits for.
// No group has more than 20 rules, which is Mimir's default limit.
//
// # What burns
//
//   - For a server policy, requests that were driven away or rejected are certain misses of every target. A client
//     policy sees those requests in its own spans.
//   - Without tracing, the misses are the histogram observations over the limit, and the requests that failed, were
//     rejected or were driven away. A request that may be among both counts once.
//   - A target on server.itl is always judged from its histogram. MinRequests still counts the engines' requests.
//   - A policy with client criteria also burns on a gateway's histograms, refusals and errors, but not on the clients that
//     left the gateway. If client spans come too, the worse share counts, and the two are never added. A policy that also
//     has server criteria takes refusals and errors from its engines alone. The alerts on engines say nothing of a gateway.
//
// # Thresholds
//
// With a target of 0.9, even a total outage has a burn rate of only 10. Below 0.948 the thresholds are therefore scaled
// towards 1, so that SLOFastBurn and SLOAcuteBurn fire when 75% of requests miss. Below 0.5, they fire half way between
// the allowed share of misses and 100%. With a target of 1, one miss fires any burn alert but SLOAcuteBurn.
//
// So a surge need not page. In their worst minute, the recordings queue-leavers and timeouts certainly miss 46% and 74% of
// requests. After a healthy hour, both page within two minutes at a target of 0.99. At 0.9, the first does not page, and
// the second is on the edge. Where Prometheus scrapes once a minute, SLOAcuteBurn looks at the last 150 s.
//
// # Outages and churn
//
//   - A page keeps firing while no engine of its group is known to serve, and for 90 s after a lost Collector is back.
//   - An outage's cost shows in the budget within seven minutes. It is an estimate, so it fires no burn alert. Requests
//     that a stalled engine counts only after it recovers are spent twice.
//   - An idle group must be down for five minutes to be in an outage.
//   - A group that vanishes while it serves fires SLOUnwatched and spends nothing, since a lost Collector and a pod that
//     died with its sidecar look alike. A Collector that also leaves the scrape targets is taken for a scale-down.
//   - A group with no engine metrics is unwatched only when all Collectors are lost.
//   - The lower bound of a policy's offered attainment allows for its worst group's outage. Where several Collectors watch a
//     group, that is the time in which none reported a serving engine, which leaves out the first stall_after of a stall.
//
// TestPodsThatNeverStartAtTheirOwnPace, in test/integration, replaces every pod of a model by one that never starts, under
// a real Prometheus and Alertmanager. In one run SLOOutage fired after 64 s, and the pager was called once, after 74 s.
//
// # Without windows
//
// The alerts need no window's gauge, so "windows: []" saves series. The recorded offered attainment then keeps its lower
// bound where the Collector would withhold it.
package promrules
