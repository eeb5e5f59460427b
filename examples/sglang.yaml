# SGLang, started with --enable-trace --otlp-traces-endpoint 127.0.0.1:4317 --enable-metrics,
# and with SGLANG_FORCE_STREAM_INTERVAL=1 in its environment. Without that, it stamps the first token
# of an unstreamed request only at token 50, or at the request's end, so TTFT is too high and TPOT too low.
#
# - Every abort counts as failed, stop buttons included, since SGLang reports them alike. One that was running is
#   among the finished too, which lowers slo.span_coverage. With several tokenizer workers, some releases count false aborts.
# - Refusals show only in its spans. Releases before 2026-09 leave e2e off them, and do not show a request with no first token.
# - Its prefill time includes the queue, so a slow first token has the cause `unattributed`.
# - In older releases, the ITL histogram holds each request's mean so far, which hides single long gaps.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: sglang
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:30000}"]}]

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
    metrics: {receivers: [otlp, prometheus], processors: [slo], exporters: [otlp_grpc]}
