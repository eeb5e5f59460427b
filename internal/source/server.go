package source

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// UpMetric is the scraper's metric of whether a target answered.
const UpMetric = "up"

// server is what a scrape says of the process around the engines: the scraper's up, and
// the metrics of prometheus-fastapi-instrumentator, which vLLM mounts.
var server = &Source{
	Name:     "server",
	prefixes: []string{""},
	Labels:   Labels{EndingOf: endingOfResponse},
	metrics: []metricName{
		{role: Up, name: UpMetric},
		{role: Answered, name: "http_requests", roleOf: roleOfResponse},
		{role: HTTPDuration, name: "http_request_duration_highr_seconds"},
	},
}

// modelRoutes generate or pool, unlike /tokenize or /v1/models.
var modelRoutes = []string{
	"/v1/completions", "/v1/chat/completions", "/v1/chat/completions/batch", "/v1/responses", "/v1/messages",
	"/cohere/v2/chat", "/generative_scoring", "/generate", "/inference/v1/generate", "/invocations",
	"/v1/audio/transcriptions", "/v1/audio/translations",
	"/v1/embeddings", "/v2/embed", "/pooling", "/classify", "/score", "/v1/score", "/rerank", "/v1/rerank", "/v2/rerank",
}

// endingOfResponse knows the one route that can run a call in the background.
func endingOfResponse(labels pcommon.Map) Ending {
	if textOf(labels, "handler") == "/v1/responses" {
		return MaybeRunning
	}
	return Finished
}

// roleOfResponse leaves out a 4xx, which is the caller's fault. A status may be a class or a code.
func roleOfResponse(labels pcommon.Map) (Role, bool) {
	status := textOf(labels, "status")
	if !slices.Contains(modelRoutes, textOf(labels, "handler")) || cmp.Or(textOf(labels, "method"), "POST") != "POST" {
		return 0, false
	}
	if strings.HasPrefix(status, "5") {
		return ServerErrors, true
	}
	return Answered, strings.HasPrefix(status, "2")
}
