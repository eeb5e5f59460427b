package fleetsim

import "time"

// Dialect is a kind of engine, as its telemetry shows it.
type Dialect string

// The dialects.
const (
	// VLLM is a release of 2026, with the Python front end.
	VLLM Dialect = "vllm"
	// OldVLLM is 0.10.2.
	OldVLLM Dialect = "vllm-0.10"
	// RustVLLM has the Rust front end.
	RustVLLM Dialect = "vllm-rust"
	// VLLMWithoutHTTP has had its HTTP counters dropped on the way.
	VLLMWithoutHTTP Dialect = "vllm-no-http"
	// MultiprocessVLLM has several API servers, and so no _created series.
	MultiprocessVLLM Dialect = "vllm-multiprocess"
	// Ray is vLLM under Ray Serve, scraped through its node's agent.
	Ray      Dialect = "ray"
	SGLang   Dialect = "sglang"
	TensorRT Dialect = "tensorrt-llm"
)

// Dialects lists them.
var Dialects = []Dialect{VLLM, OldVLLM, RustVLLM, VLLMWithoutHTTP, MultiprocessVLLM, Ray, SGLang, TensorRT}

// facts is what a dialect does differently.
type facts struct {
	names   names
	spans   spanStyle
	http    httpCounting
	leavers leaverCounting
	gauges  gaugeUpdates
	// hasCreated tells that counters and histograms say when they began.
	hasCreated bool
	// hasRanks tells that engines have the label "engine", and that a pod may have several.
	hasRanks bool
	// errorsInStream tells that a refusal or a caller's error may be found after the 200 has gone out.
	errorsInStream bool
	// hasErrorReason tells that a request can end with an error while the engine lives on.
	hasErrorReason bool
	// tokensAtEnd and ttftAtEnd tell that these are counted only when a request ends.
	tokensAtEnd, ttftAtEnd bool
	// behindAgent tells that the target outlives the process, and goes on showing its last counts.
	behindAgent bool
}

type httpCounting int

const (
	noHTTPCounters httpCounting = iota
	countsAtLastByte
	countsAtHeaders
)

type leaverCounting int

const (
	// leaversUncounted move no metric of the engine, and leave no span.
	leaversUncounted leaverCounting = iota
	// leaversEndAsAborts end like any request, with the reason "abort".
	leaversEndAsAborts
	// leaversInAbortCounter are in a counter of their own, and also among the finished if they were running.
	leaversInAbortCounter
)

type gaugeUpdates int

const (
	atEveryStep gaugeUpdates = iota
	// stickOnceAborted leaves the gauges as they were when aborts empty the engine.
	stickOnceAborted
	// lingerWhenIdle leaves them for gaugeLinger after the last request.
	lingerWhenIdle
	// atRequestEnd sets them only when a request ends, from a step that still holds it.
	atRequestEnd
)

const (
	gaugeLinger = 30 * time.Second
	// agentKeepsGauges is two of the intervals at which a Ray worker reports.
	agentKeepsGauges = 20 * time.Second
)

// names has a dialect's metrics. One that it lacks is the zero family.
type names struct {
	ttft, e2e, queue, itl, tpot, choices             family
	success, aborted, refusals, httpErrors           family
	promptTokens, outputTokens, preemptions          family
	running, waiting, waitingByReason, cacheFraction family
}

var (
	ttftBounds    = []float64{0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560}
	tokenBounds   = []float64{0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80}
	requestBounds = []float64{0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680}
	sglangBounds  = []float64{0.1, 0.2, 0.4, 0.6, 0.8, 1, 2, 4, 6, 8, 10, 20, 40, 60, 80, 100, 200, 400}

	httpRequests = counter("http_requests_total")
	httpDuration = histogram("http_request_duration_highr_seconds",
		[]float64{0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 7.5, 10, 30, 60})
)

func (d Dialect) facts() facts {
	f := facts{
		names: vllmNames("vllm:"), spans: vllmSpans, http: countsAtLastByte,
		hasCreated: true, hasRanks: true, errorsInStream: true, hasErrorReason: true,
	}
	switch d {
	case VLLM:
	case OldVLLM:
		f.names.tpot = family{}
		f.names.refusals = family{}
		f.names.waitingByReason = family{}
		f.gauges = stickOnceAborted
		f.errorsInStream = false
		f.hasErrorReason = false
	case RustVLLM:
		f.names.refusals = family{}
		f.spans = noSpans
		f.http = countsAtHeaders
		f.leavers = leaversEndAsAborts
		f.hasCreated = false
		f.errorsInStream = false
	case VLLMWithoutHTTP:
		f.http = noHTTPCounters
	case MultiprocessVLLM:
		f.hasCreated = false
	case Ray:
		f = facts{names: vllmNames("ray_vllm_"), spans: vllmSpans, hasRanks: true, hasErrorReason: true, behindAgent: true}
		f.names.refusals = family{}
	case SGLang:
		f = facts{names: sglangNames, spans: sglangSpans, leavers: leaversInAbortCounter, gauges: lingerWhenIdle, hasErrorReason: true, tokensAtEnd: true}
	case TensorRT:
		f = facts{names: tensorRTNames, spans: tensorRTSpans, gauges: atRequestEnd, hasErrorReason: true, tokensAtEnd: true, ttftAtEnd: true}
	default:
		panic("fleetsim: unknown dialect: " + d)
	}
	return f
}

func vllmNames(prefix string) names {
	return names{
		ttft:            histogram(prefix+"time_to_first_token_seconds", ttftBounds),
		e2e:             histogram(prefix+"e2e_request_latency_seconds", requestBounds),
		queue:           histogram(prefix+"request_queue_time_seconds", requestBounds),
		itl:             histogram(prefix+"inter_token_latency_seconds", tokenBounds),
		tpot:            histogram(prefix+"request_time_per_output_token_seconds", tokenBounds),
		choices:         histogram(prefix+"request_params_n", []float64{1, 2, 5, 10, 20}),
		success:         counter(prefix + "request_success_total"),
		refusals:        counter(prefix + "admission_rejections_total"),
		promptTokens:    counter(prefix + "prompt_tokens_total"),
		outputTokens:    counter(prefix + "generation_tokens_total"),
		preemptions:     counter(prefix + "num_preemptions_total"),
		running:         gauge(prefix + "num_requests_running"),
		waiting:         gauge(prefix + "num_requests_waiting"),
		waitingByReason: gauge(prefix + "num_requests_waiting_by_reason"),
		cacheFraction:   gauge(prefix + "kv_cache_usage_perc"),
	}
}

var sglangNames = names{
	ttft:          histogram("sglang:time_to_first_token_seconds", sglangBounds),
	e2e:           histogram("sglang:e2e_request_latency_seconds", sglangBounds),
	itl:           histogram("sglang:inter_token_latency_seconds", tokenBounds),
	aborted:       counter("sglang:num_aborted_requests_total"),
	promptTokens:  counter("sglang:prompt_tokens_total"),
	outputTokens:  counter("sglang:generation_tokens_total"),
	running:       gauge("sglang:num_running_reqs"),
	waiting:       gauge("sglang:num_queue_reqs"),
	cacheFraction: gauge("sglang:token_usage"),
}

var tensorRTNames = names{
	ttft:          histogram("trtllm_time_to_first_token_seconds", ttftBounds),
	e2e:           histogram("trtllm_e2e_request_latency_seconds", requestBounds),
	queue:         histogram("trtllm_request_queue_time_seconds", requestBounds),
	tpot:          histogram("trtllm_time_per_output_token_seconds", tokenBounds),
	success:       counter("trtllm_request_success_total"),
	httpErrors:    counter("trtllm_request_error_total"),
	promptTokens:  counter("trtllm_prompt_tokens_total"),
	outputTokens:  counter("trtllm_generation_tokens_total"),
	running:       gauge("trtllm_num_requests_running"),
	waiting:       gauge("trtllm_num_requests_waiting"),
	cacheFraction: gauge("trtllm_kv_cache_utilization"),
}

// TimesLeavers tells whether the HTTP counters show when clients left, which is what tells a stop button from a client driven away.
func (d Dialect) TimesLeavers() bool { return d.facts().http == countsAtLastByte }

// CountsLeaversAsAborts tells whether a client that left looks like an error of the engine.
func (d Dialect) CountsLeaversAsAborts() bool { return d.facts().leavers == leaversInAbortCounter }
