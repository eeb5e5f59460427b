package engines

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/otelcol-slo/otelcol-slo/internal/tally"
)

// load is a made-up engine's page. All its latencies are under a second, but for those counted as slow.
type load struct {
	labels                                string
	firstTokens, finished, calls, aborted int
	slowTokens, slowEnds                  int
	tokens, running, waiting              int
}

func (l load) String() string {
	histogram := func(name string, count, slow int) string {
		return fmt.Sprintf("vllm:%[1]s_bucket{%[2]sle=\"0.85\"} %[3]d\nvllm:%[1]s_bucket{%[2]sle=\"1\"} %[3]d\nvllm:%[1]s_count{%[2]s} %[4]d\n", name, l.labels, count-slow, count)
	}
	return histogram("time_to_first_token_seconds", l.firstTokens, l.slowTokens) + histogram("e2e_request_latency_seconds", l.finished+l.aborted, l.slowEnds) +
		histogram("request_params_n", cmp.Or(l.calls, l.finished+l.aborted), 0) + fmt.Sprintf(`vllm:generation_tokens_total{%[1]s} %[2]d
vllm:num_requests_running{%[1]s} %[3]d
vllm:num_requests_waiting{%[1]s} %[4]d
vllm:request_success_total{%[1]sfinished_reason="stop"} %[5]d
vllm:request_success_total{%[1]sfinished_reason="abort"} %[6]d
`, l.labels, l.tokens, l.running, l.waiting, l.finished, l.aborted)
}

// served is a server's page: its engines, and HTTP counters whose series appear with their first use.
func served(ok, errors int, engines ...load) string {
	page := fmt.Sprintf("http_request_duration_highr_seconds_bucket{le=\"1\"} %d\nhttp_request_duration_highr_seconds_count %[1]d\n", ok+errors+7)
	page += "http_requests_total{handler=\"/v1/models\",method=\"GET\",status=\"2xx\"} 4\nhttp_requests_total{handler=\"/v1/completions\",method=\"POST\",status=\"4xx\"} 3\n"
	for status, count := range map[string]int{"2xx": ok, "5xx": errors} {
		if count > 0 {
			page += fmt.Sprintf("http_requests_total{handler=\"/v1/completions\",method=\"POST\",status=%q} %d\n", status, count)
		}
	}
	for _, e := range engines {
		page += e.String()
	}
	return page + "up 1\n"
}

// waited makes so many of a server's responses take over a second.
func waited(slow int, page string) string {
	var quick int
	bucket, rest, _ := strings.Cut(page, "\n")
	name, count, _ := strings.Cut(bucket, " ")
	_, _ = fmt.Sscan(count, &quick) // The number is served's own.
	return fmt.Sprintf("%s %d\n%s", name, quick-slow, rest)
}

// done is an idle engine that has finished so many requests.
func done(count int) load { return load{firstTokens: count, finished: count, tokens: count} }

// kinds are driven away, stopped and unknown.
type kinds = [tally.NumAbandonedKinds]float64

func kindsOf(e tally.Engines) kinds {
	return kinds{e.Abandoned(tally.DrivenAway), e.Abandoned(tally.Stopped), e.Abandoned(tally.Unexplained)}
}
