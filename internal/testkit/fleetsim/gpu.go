package fleetsim

import "time"

// GPU is one vLLM on an H100 with a model of 8 billion parameters, under the load of the gpu-day recording.
// Its step is the least-squares fit of that recording's TPOTs to the batch and the prefill during each request's life.
func GPU() Scenario {
	s := Default()
	s.Engine = Engine{
		Step: 12500 * time.Microsecond, PerRunning: 72 * time.Microsecond, PerPrefillToken: 27800 * time.Nanosecond,
		MaxBatch: 256, PrefillChunk: 8192, CacheTokens: 400_000,
	}
	s.Clients = Clients{PromptTokens: 955, OutputTokens: 164}
	s.Policy = Policy{TTFT: 500 * time.Millisecond, TPOT: 50 * time.Millisecond, Target: 0.99}
	s.Load = nil
	for _, rate := range []float64{7.2, 9.9, 12.6, 14.4, 16.2, 18, 19.4, 17.1, 15.3, 13.5, 10.8, 8.1, 0} {
		s.Load = append(s.Load, Phase{For: 30 * time.Second, Rate: rate})
	}
	return s
}
