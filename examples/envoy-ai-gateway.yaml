# Envoy AI Gateway. Scrape the admin port of each external processor, or have it send OTLP, but not both.
# If you relabel its metrics, keep gen_ai.original.model, which tells them from a client library's.
# Its histograms include embeddings. To leave those out, match on the operation's label.
# It does not tell refusals from other errors, so all count as failed.
receivers:
  prometheus:
    config:
      scrape_configs:
        - job_name: envoy-ai-gateway
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:GATEWAY_ADDRESS:-127.0.0.1:1064}"]}]

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria: # Each limit is a bound of its histogram.
          client.ttft: 500ms
          client.e2e: 10.24s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [otlp_grpc]}
