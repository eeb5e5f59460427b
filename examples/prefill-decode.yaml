# Prefill and decode on separate engines. Start each with its role, and send both engines' spans here:
#   OTEL_RESOURCE_ATTRIBUTES=role=prefill vllm serve MODEL --otlp-traces-endpoint grpc://127.0.0.1:4317
# See docs/reference/sources.md.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
      http: {endpoint: "127.0.0.1:4318"}

processors:
  slo:
    prefill: {role: prefill}
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 1s # The sum of both engines'.
          server.tpot: 50ms
  batch:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo, batch], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
