package source

// gglib has no latencies. These are the names that gglibreceiver gives its admission queue.
var gglib = &Source{
	Name:     "gglib",
	prefixes: []string{"gglib."},
	metrics: []metricName{
		{role: Running, name: "requests.running"},
		{role: Waiting, name: "requests.waiting"},
		{role: OldestWait, name: "queue.oldest_wait"},
	},
}
