package capture

import (
	"bytes"
	"path/filepath"
	"regexp"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

var (
	// telemetryName matches what scrapes and exports are called, and archives, which may hold them.
	telemetryName = regexp.MustCompile(`(?i)\.(?:prom|otlp|pb|binpb|zip|tar|tgz|xz|bz2|lz4|7z)(?:\.gz|\.zst)?$|` +
		`^(?:(?:spans|traces|metrics)(?:[-_.].*)?\.(?:jsonl?|ndjson|txt)|\d{10}[\d.]*(?:txt)?)(?:\.gz|\.zst)?$`)
	// telemetryText matches OTLP's keys, spans as Jaeger, Zipkin and the SDKs' consoles write them, Prometheus's API and a benchmark's requests.
	telemetryText = regexp.MustCompile(`"(?:(?:resource|scope)_?(?i:spans|metrics|logs)|(?i:span_?id)|__name__|ttfts|ttft_s|benchmark_phase)"\s*:|gen_ai\.(?:latency|usage)\.|(?m:^# TYPE \S+ (?:counter|gauge|histogram)\b)`)
	sampleLine    = regexp.MustCompile(`^[\w:]+(?:\{.*\})?` + valuePattern)
)

// looksLikeTelemetry tells a file of no known format that may hold requests or counts from notes and clients' logs.
func (f *file) looksLikeTelemetry() bool {
	head := bytes.ReplaceAll(f.head, []byte{0}, nil) // Zero bytes keep it from being read, and must not hide it too.
	if telemetryName.MatchString(filepath.Base(f.name)) || telemetryText.Match(head) {
		return true
	}
	for line := range bytes.Lines(head) {
		if f.Sources.IsEngineMetric(string(line)) && sampleLine.Match(line) {
			return true
		}
		if f.Sources.ReadLogText(string(line), &source.Log{}) == nil {
			return true
		}
	}
	return false
}
