package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
	"github.com/otelcol-slo/otelcol-slo/internal/slo/policy"
)

var fastDeploy = &Source{
	Name:      "fastdeploy",
	readLog:   readFastDeployChunk,
	logMarker: "arrival_time",
	logKeys:   []string{"metrics", "arrival_time"},
	Labels:    Labels{Reason: "finished_reason"},
	prefixes:  []string{"fastdeploy:"},
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: ITL, name: "time_per_output_token_seconds"}, // Observed for each token, not each request.
		{role: Success, name: "request_success"},
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: KVUsage, name: "gpu_cache_usage_perc"},
	},
}

// fastDeployChunk is a chunk of a streamed response.
type fastDeployChunk struct {
	ID      string          `json:"id"`
	Model   string          `json:"model"`
	Metrics json.RawMessage `json:"metrics"`
	// Choices is an array so that a hostile list takes no memory. A request has at most 128.
	Choices [128]*struct {
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     number `json:"prompt_tokens"`
		Completion number `json:"completion_tokens"`
	} `json:"usage"`
}

// fastDeployMetrics is a RequestMetrics object. All is in seconds.
type fastDeployMetrics struct {
	Arrival        number `json:"arrival_time"`
	PreprocessEnd  number `json:"preprocess_end_time"`
	InferenceStart number `json:"inference_start_time"`
	FirstToken     number `json:"engine_recv_first_token_time"`
	LatestToken    number `json:"engine_recv_latest_token_time"`

	// With split prefill and decode: the wait for room at the decode host, and the hand-over to it.
	AskStart       number `json:"ask_decode_resource_start_time"`
	AskFinish      number `json:"ask_decode_resource_finish_time"`
	CacheWait      number `json:"wait_for_sending_cache_time"`
	SentToDecode   number `json:"send_request_output_to_decode_time"`
	DecodeReceived number `json:"decode_recv_first_token_time"`

	// Durations, which stand in for stamps that are missing. The first is from the start of inference, and so not TTFT.
	UntilFirstToken number `json:"first_token_time"`
	InQueue         number `json:"time_in_queue"`
	UntilLatest     number `json:"model_execute_time"`
}

func readFastDeployChunk(text string, log *Log) error {
	prefix, _, found := strings.Cut(text, "{")
	if !found {
		return ErrNoRequest
	}
	var object json.RawMessage
	if err := json.NewDecoder(strings.NewReader(text[len(prefix):])).Decode(&object); err != nil {
		if strings.TrimSpace(prefix) != "data:" {
			return ErrNoRequest
		}
		return fmt.Errorf("not valid JSON: %w", err)
	}
	var chunk fastDeployChunk
	var m fastDeployMetrics
	if err := json.Unmarshal(object, &chunk); err != nil {
		// A field of another type is only left empty.
		if _, isType := errors.AsType[*json.UnmarshalTypeError](err); !isType {
			return ErrNoRequest
		}
	}
	var quoted string
	if json.Unmarshal(chunk.Metrics, &quoted) == nil {
		object = []byte(quoted)
	} else if chunk.Metrics != nil {
		object = chunk.Metrics
	}
	if json.Unmarshal(object, &m) != nil || !m.Arrival.nonZero().present ||
		!m.InferenceStart.or(m.FirstToken).or(m.LatestToken).or(m.UntilFirstToken).or(m.UntilLatest).or(m.PreprocessEnd).present {
		return ErrNoRequest
	}
	chunk.describe(&m, log)
	return nil
}

func (c *fastDeployChunk) describe(m *fastDeployMetrics, log *Log) {
	o, finished := m.observe(), c.Choices[0] == nil
	for _, choice := range c.Choices {
		if choice == nil {
			break
		}
		finished = finished || choice.FinishReason != ""
		if isFailure(choice.FinishReason) {
			o.Success = judge.Failed
		}
	}
	switch {
	case !finished:
		log.Stage, o.Values[policy.ServerE2E] = Midstream, judge.Value{Reason: judge.NotMeasured}
	case c.Usage.Completion.present:
		log.Stage = Final
		if c.Usage.Completion.value == 0 {
			o.Success = judge.Failed
		}
	default:
		log.Stage = Latest
	}
	countTokens(&o, c.Usage.Prompt, c.Usage.Completion)
	if !finished {
		o.Values[policy.ServerTPOT] = judge.Value{Reason: judge.NotMeasured}
	}
	log.Model, log.Stream = c.Model, fmt.Sprint(c.ID, " ", m.Arrival.value)
	log.Request = Request{
		Observation: o, ID: c.ID,
		Start: m.Arrival.unixNanos(), End: cmp.Or(m.LatestToken.unixNanos(), m.Arrival.plus(m.UntilLatest).unixNanos()),
	}
}

// between rounds to microseconds, which is all that a float holds of a Unix time.
func between(from, to number) judge.Value {
	elapsed := to.nonZero().plus(from.nonZero().times(-1))
	elapsed.value = math.Round(elapsed.value*1e6) / 1e3
	return elapsed.millis(judge.NotMeasured)
}

func (m *fastDeployMetrics) observe() judge.Observation {
	first := m.FirstToken.nonZero().or(m.InferenceStart.nonZero().plus(m.UntilFirstToken))
	latest := m.LatestToken.nonZero().or(m.Arrival.plus(m.UntilLatest))
	ttft, e2e, queue := between(m.Arrival, first), between(m.Arrival, latest), between(m.PreprocessEnd, m.InferenceStart)
	if queue.Reason == judge.NotMeasured {
		queue = m.InQueue.seconds(judge.NotMeasured)
	}
	prefill, ask := between(m.InferenceStart, first), between(m.AskStart, m.AskFinish)
	handedOver := m.DecodeReceived.nonZero().or(m.SentToDecode)
	handOver := between(m.CacheWait.nonZero().or(m.SentToDecode), handedOver)

	// Where stamps go backwards, a clock is behind, and whatever ends on it only looks fast.
	backwards := judge.Value{Reason: judge.NegativeValue}
	if prefill == backwards {
		ttft = backwards
	}
	if between(first, latest) == backwards || between(m.SentToDecode, m.DecodeReceived) == backwards {
		e2e = backwards
	}
	o := serverObservation(ttft, e2e, queue)
	p := &o.Phases
	p.Prefill, p.Transfer, p.LateTransfer = prefill.AsPhase(), ask.AsPhase(), handOver.AsPhase()
	if queue.Known() {
		p.Queue = judge.Phase(max(0, queue.MS-ask.MS))
	}
	if handOver.Known() && prefill.Known() && between(handedOver, first).Known() { // The first token came after the hand-over.
		p.Transfer, p.LateTransfer = judge.Phase(ask.MS+handOver.MS), judge.NoPhase
		p.Prefill = judge.Phase(max(0, prefill.MS-handOver.MS))
	}
	return o
}
