package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// BenchResult is the result of one `vllm bench serve`. Its lists are parallel, and in seconds.
type BenchResult struct {
	Model      string   `json:"model_id"`
	Duration   number   `json:"duration"`
	InputLens  []number `json:"input_lens"`
	OutputLens []number `json:"output_lens"`
	TTFTs      []number `json:"ttfts"`
	ITLs       []summed `json:"itls"`
	Errors     []string `json:"errors"`
	Latencies  []number `json:"latencies"`
	StartTimes []number `json:"start_times"`
	// Rate and Concurrency are numbers, unless they have no limit.
	Rate        any `json:"request_rate"`
	Concurrency any `json:"max_concurrency"`
}

// Check refuses a result that does not describe each request.
func (b *BenchResult) Check() error { return b.check("run vllm bench serve with --save-detailed") }

func (b *BenchResult) check(fix string) error {
	if b.TTFTs == nil || (b.ITLs == nil && b.Latencies == nil) {
		return &SummaryError{Fix: fix}
	}
	if len(b.OutputLens) != len(b.TTFTs) || slices.ContainsFunc(b.OutputLens, func(n number) bool { return !n.present }) {
		return errors.New("this benchmark result needs a number in output_lens for each request")
	}
	for _, list := range []struct {
		name   string
		length int
	}{
		{"input_lens", len(b.InputLens)},
		{"output_lens", len(b.OutputLens)},
		{"itls", len(b.ITLs)},
		{"errors", len(b.Errors)},
		{"latencies", len(b.Latencies)},
		{"start_times", len(b.StartTimes)},
	} {
		if list.length != 0 && list.length != len(b.TTFTs) {
			return fmt.Errorf("this benchmark result has %d ttfts but %d %s", len(b.TTFTs), list.length, list.name)
		}
	}
	return nil
}

// Run describes the run, which lasts from the first send to the last completion.
func (b *BenchResult) Run() BenchRun {
	return BenchRun{Model: b.Model, Load: b.load(), Seconds: b.Duration.seconds(0).MS / 1000}
}

func (b *BenchResult) load() string {
	var limits []string
	add := func(name string, limit any) {
		text, _ := limit.(json.Number)
		if value, err := text.Float64(); err == nil {
			limits = append(limits, fmt.Sprintf("%s %v", name, value))
		}
	}
	add("rate", b.Rate)
	add("concurrency", b.Concurrency)
	if len(limits) == 0 && b.Rate != nil {
		return "all at once"
	}
	return strings.Join(limits, ", ")
}

// Requests yields the client's view of each request of a checked result. Their times, if any, are a monotonic clock's.
func (b *BenchResult) Requests() iter.Seq[*Request] { return b.requests(true) }

func (b *BenchResult) requests(serverCounted bool) iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		for i, ttft := range b.TTFTs {
			output := itemAt(b.OutputLens, i)
			latency := itemAt(b.Latencies, i).or(ttft.nonZero().plus(number(itemAt(b.ITLs, i))))
			// TTFT stays 0 if no token came. The tool still records no error, and may credit some output.
			answered := output.value > 0 && (!ttft.present || ttft.value != 0 || itemAt(b.ITLs, i).value > 0)
			c := clientFields{
				ttft: ttft.nonZero().times(1000), e2e: latency.times(1000), input: itemAt(b.InputLens, i), output: output,
				serverCounted: serverCounted, succeeded: itemAt(b.Errors, i) == "" && answered,
			}
			start := itemAt(b.StartTimes, i)
			request := Request{
				Observation: c.observe(), Client: true, ID: strconv.Itoa(i),
				Start: start.unixNanos(), End: start.plus(latency).unixNanos(), Weight: 1,
			}
			if !yield(&request) {
				return
			}
		}
	}
}

func itemAt[T any](list []T, i int) (item T) {
	if i < len(list) {
		return list[i]
	}
	return item
}
