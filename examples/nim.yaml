# NVIDIA NIM for LLMs. Its metrics do not show clients that leave. Their names have no prefix, so if you filter them,
# keep the label model_name, and num_request_max or request_finish_total, by which they are recognised.
# Nothing says whether its failed requests are in the histograms too, so the bounds cover both cases.
receivers:
  prometheus:
    config:
      scrape_configs:
        - job_name: nim
          metrics_path: /v1/metrics
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:8000}"]}]

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria: # Each limit is a bound of its histogram.
          server.ttft: 500ms

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [otlp_grpc]}
