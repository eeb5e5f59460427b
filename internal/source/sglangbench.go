package source

import "iter"

// SGLangBenchResult is one line from SGLang's bench_serving, which has the lists of `vllm bench serve`.
type SGLangBenchResult struct {
	BenchResult
	Backend string `json:"backend"`
}

// Check refuses a result that does not describe each request.
func (s *SGLangBenchResult) Check() error {
	return s.check("run SGLang's bench_serving with --output-details")
}

// Requests yields the client's view of each request of a checked result.
func (s *SGLangBenchResult) Requests() iter.Seq[*Request] {
	// The other backends report the length that they asked for, unless the server happens to send its usage.
	return s.requests(s.Backend == "sglang" || s.Backend == "sglang-native")
}
