# TensorRT-LLM, with tracing and per-request performance metrics on. Its spans name no model:
# set OTEL_RESOURCE_ATTRIBUTES=gen_ai.request.model=NAME for it.
#
# - To add its histograms, scrape it with metrics_path: /prometheus/metrics. Its /metrics is JSON.
# - Its load gauges need enable_iter_perf_stats, and show a hang only if requests wait.
# - Probe /health, since a probe of /health_generate counts as a request.
# - It assigns its own request ids, so only a traceparent header pairs its span with a client's.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 500ms
          server.tpot: 50ms

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
