# A backend with no PromQL. Make its SLO from slo.offered.requests, and page on slo.state: see docs/guides/backends.md.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:8000}"]}]

connectors:
  # The connector passes on only its own metrics, so the engine's series do not reach the vendor.
  slo:
    temporality: delta   # Dynatrace drops cumulative counters.
    stale_markers: false   # A backend that ignores the flag NoRecordedValue may store a 0, or refuse the batch.
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.e2e: 8s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [slo]}
    metrics/engines: {receivers: [prometheus], exporters: [slo]}
    metrics: {receivers: [slo], exporters: [otlp_grpc]}
