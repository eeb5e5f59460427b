# The router (endpoint picker) of llm-d. If its /metrics needs a token, add authorization to the scrape.
# It records TTFT only when a stream ends. Older releases miss the errors of engines behind Envoy.
receivers:
  prometheus:
    config:
      scrape_configs:
        - job_name: llm-d
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:GATEWAY_ADDRESS:-127.0.0.1:9090}"]}]

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria: # Each limit is a bound of its histogram.
          client.ttft: 400ms
          client.e2e: 10s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [otlp_grpc]}
