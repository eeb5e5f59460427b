# vLLM's spans and its /metrics. The scrape finds the requests that left no span, and stalled or dead engines.
# Without tracing, drop the traces pipeline: the histograms alone give bounds.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          # Scrape each engine directly, never through a load balancer.
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:8000}"]}]

processors:
  slo:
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
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp, prometheus], processors: [slo], exporters: [otlp_grpc]}
