package source

// gglib has no latencies. These are the names that gglibreceiver gives its admission queue.
func init() {
	register(&Source{
		prefixes: []string{"gglib."},
		metrics: []metricName{
			{role: Running, name: "requests.running"},
			{role: Waiting, name: "requests.waiting"},
			{role: OldestWait, name: "queue.oldest_wait"},
		},
	})
}
