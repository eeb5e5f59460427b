# vLLM's spans in; stamped spans, attainment and goodput out to any OTLP backend.
#   vllm serve MODEL --otlp-traces-endpoint grpc://127.0.0.1:4317      (see docs/guides/vllm.md)
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
      http: {endpoint: "127.0.0.1:4318"}

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 500ms
          server.tpot: 50ms
  batch:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  # One otlp receiver feeds both pipelines, and slo comes before batch, so no counts are lost at shutdown.
  pipelines:
    traces: {receivers: [otlp], processors: [slo, batch], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
