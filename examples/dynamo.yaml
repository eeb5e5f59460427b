# NVIDIA Dynamo's front end, whose /metrics is on its HTTP port. Keep the default metric prefix, dynamo_frontend_.
# Spans of older releases do not tell a cancel from a success, and so are unknown.
# Its e2e histogram includes errors, so a quick failure passes client.e2e. It still misses the policy.
receivers:
  prometheus:
    config:
      scrape_configs:
        - job_name: dynamo
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:GATEWAY_ADDRESS:-127.0.0.1:8000}"]}]

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria: # Each limit is a bound of its histogram.
          client.ttft: 470ms
          client.e2e: 8s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [otlp_grpc]}
