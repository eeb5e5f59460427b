package source

import (
	"cmp"
	"iter"
	"slices"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

// GuideLLMReport is GuideLLM's benchmarks.json, which has a benchmark for each rate that it tried.
type GuideLLMReport struct {
	Benchmarks []*GuideLLMBenchmark `json:"benchmarks"`
}

// GuideLLMBenchmark is one run. Where two fields say the same, the second is that of an older GuideLLM.
type GuideLLMBenchmark struct {
	Config struct {
		Backend struct {
			Model string `json:"model"`
		} `json:"backend"`
	} `json:"config"`
	Worker struct {
		Model string `json:"backend_model"`
	} `json:"worker"`
	Metrics struct {
		Totals byStatus[int] `json:"request_totals"`
	} `json:"metrics"`
	Totals byStatus[int] `json:"request_totals"`
	// Start and End are in Unix seconds, and leave out the warm-up and the cool-down.
	Start    number                       `json:"start_time"`
	End      number                       `json:"end_time"`
	Duration number                       `json:"duration"`
	Lists    byStatus[[]*guideLLMRequest] `json:"requests"`
}

type byStatus[T any] struct {
	Successful T `json:"successful"`
	Errored    T `json:"errored"`
	// Incomplete requests were still running when the benchmark stopped.
	Incomplete T `json:"incomplete"`
}

type guideLLMRequest struct {
	ID           string `json:"request_id"`
	Start        number `json:"request_start_time"`
	OlderStart   number `json:"start_time"`
	End          number `json:"request_end_time"`
	OlderEnd     number `json:"end_time"`
	TTFTMillis   number `json:"time_to_first_token_ms"`
	E2ESeconds   number `json:"request_latency"`
	PromptTokens number `json:"prompt_tokens"`
	// OutputTokens is a count of chunks if the server sent no usage.
	OutputTokens number `json:"output_tokens"`
	Usage        struct {
		Tokens number `json:"text_tokens"`
	} `json:"output_metrics"`
}

// Check keeps only the measured requests, and refuses a benchmark that lacks some.
// GuideLLM samples each status separately, so a sample's share of failures means nothing.
func (b *GuideLLMBenchmark) Check() error {
	listed := 0
	for _, list := range []*[]*guideLLMRequest{&b.Lists.Successful, &b.Lists.Errored, &b.Lists.Incomplete} {
		*list = slices.DeleteFunc(*list, func(r *guideLLMRequest) bool { return r == nil || !b.measured(r) })
		listed += len(*list)
	}
	totals := cmp.Or(b.Metrics.Totals, b.Totals)
	if listed == 0 || len(b.Lists.Successful) < totals.Successful || len(b.Lists.Errored) < totals.Errored || len(b.Lists.Incomplete) < totals.Incomplete {
		return &SummaryError{
			Fix:    "run GuideLLM without --sample-requests or --output-sampling",
			Listed: listed, Total: totals.Successful + totals.Errored + totals.Incomplete,
		}
	}
	return nil
}

// measured reports whether a request overlaps the measured time. An older GuideLLM lists no others.
func (b *GuideLLMBenchmark) measured(r *guideLLMRequest) bool {
	if !r.End.present || !b.Start.present || !b.End.present {
		return true
	}
	return r.End.value >= b.Start.value && r.Start.or(r.End).value <= b.End.value
}

// Run describes the benchmark.
func (b *GuideLLMBenchmark) Run() BenchRun {
	return BenchRun{Model: cmp.Or(b.Config.Backend.Model, b.Worker.Model), Seconds: b.Duration.seconds(0).MS / 1000}
}

// Requests yields the client's view of each request of a checked benchmark.
func (b *GuideLLMBenchmark) Requests() iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		for _, list := range []struct {
			requests []*guideLLMRequest
			success  judge.Success
		}{{b.Lists.Successful, judge.Succeeded}, {b.Lists.Errored, judge.Failed}, {b.Lists.Incomplete, judge.Unverified}} {
			for _, r := range list.requests {
				if !yield(r.request(list.success)) {
					return
				}
			}
		}
	}
}

func (r *guideLLMRequest) request(success judge.Success) *Request {
	c := clientFields{
		ttft: r.TTFTMillis, e2e: r.E2ESeconds.times(1000), succeeded: success == judge.Succeeded,
		input: r.PromptTokens, output: r.Usage.Tokens.or(r.OutputTokens), serverCounted: r.Usage.Tokens.present,
	}
	o := c.observe()
	if success == judge.Unverified {
		o = c.observeCutOff()
	}
	return &Request{
		Observation: o, Client: true, ID: r.ID,
		Start: r.Start.or(r.OlderStart).unixNanos(), End: r.End.or(r.OlderEnd).unixNanos(), Weight: 1,
	}
}
