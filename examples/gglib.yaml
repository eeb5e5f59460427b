# Watches the queue of a gglib proxy. gglib reports no latencies, but slo.engine.queue_breached says when a
# waiting request is already past the limit.
receivers:
  gglib:
    endpoint: http://${env:ENGINE_ADDRESS:-127.0.0.1:8080}
    bearer_token: ${env:GGLIB_API_KEY:-}

processors:
  slo:
    policies:
      - name: chat
        criteria:
          server.queue: 2s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [gglib], processors: [slo], exporters: [otlp_grpc]}
