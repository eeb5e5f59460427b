# One Collector beside each engine. Prometheus scrapes each on port 8889, and sums them. See docs/guides/fleet.md.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: 5s
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:8000}"]}]

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: {max: 2500ms, attainment_target: 0.995}
          server.e2e: 8s
    zero_hold: 1m   # At least Prometheus's scrape interval.
  batch:

exporters:
  prometheus:
    endpoint: ${env:METRICS_ADDRESS:-127.0.0.1:8889}
    enable_open_metrics: true   # Carries the exemplars.
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo, batch], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp, prometheus], processors: [slo], exporters: [prometheus]}
