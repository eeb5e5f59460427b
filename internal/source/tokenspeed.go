package source

import (
	"errors"
	"regexp"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/slo/judge"
)

var tokenSpeed = &Source{
	Name:                  "tokenspeed",
	modelNames:            []string{"model_name"},
	Labels:                Labels{Reason: "finish_reason", Variants: []string{"stream", "is_streaming"}},
	SuccessExcludesAborts: true,
	readLog:               readTokenSpeedLine,
	logMarker:             "RequestStats(",
	TokensAtFinish:        true,
	prefixes:              []string{"tokenspeed:"},
	// Its request_time_per_output_token_seconds is e2e / tokens, which is not TPOT.
	metrics: []metricName{
		{role: TTFT, name: "time_to_first_token_seconds"},
		{role: E2E, name: "e2e_request_latency_seconds"},
		{role: Queue, name: "request_queue_time_seconds"},
		{role: TPOT, name: "decode_time_per_output_token_seconds"},
		{role: ITL, name: "inter_token_latency_seconds", repeats: 3},
		{role: Success, name: "request_success"},
		{role: Ended, name: "num_requests"},
		{role: PromptTokens, name: "prompt_tokens"},
		{role: GeneratedTokens, name: "generation_tokens"},
		{role: Running, name: "num_requests_running"},
		{role: Waiting, name: "num_requests_waiting"},
		{role: KVUsage, name: "kv_cache_usage_perc"},
	},
}

var (
	colourCode     = regexp.MustCompile("\x1b\\[[0-9;]*m")
	tokenSpeedLine = regexp.MustCompile(`(?:Req: (\S+) Finish! )?RequestStats\(([^()]*)(\)?)`)
)

func readTokenSpeedLine(text string, log *Log) error {
	line := tokenSpeedLine.FindStringSubmatch(colourCode.ReplaceAllString(text, ""))
	if line == nil || !strings.HasPrefix(line[2], "status=") || isHealthProbe(line[1]) {
		return ErrNoRequest
	}
	if line[3] == "" {
		return errors.New("this RequestStats(...) is never closed")
	}
	fields := map[string]string{}
	for field := range strings.SplitSeq(line[2], ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[key] = strings.Trim(value, `'"`)
	}
	// It writes 0.0 for what it did not measure.
	measured := func(key string) number { return parseNumber(fields[key]).nonZero() }
	latency := func(key string) judge.Value { return measured(key).millis(judge.NotMeasured) }
	o := serverObservation(latency("ttft_ms"), latency("total_ms"), latency("queue_ms"))
	o.Phases.Prefill = latency("prefill_ms").AsPhase()
	countTokens(&o, parseNumber(fields["prompt_tokens"]), parseNumber(fields["output_tokens"]))
	if isFailure(fields["status"]) || isFailure(fields["reason"]) {
		o.Success = judge.Failed
	} else if fields["status"] == "finished" {
		o.Success = judge.Succeeded
	}
	o.DropContradicted()
	log.Request = Request{Observation: o, ID: line[1], Start: measured("recv_ts").unixNanos(), End: measured("finish_ts").unixNanos()}
	return nil
}
