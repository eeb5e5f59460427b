# Counters and windows that survive a restart or a reload.
extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-slo}
    create_directory: true
    fsync: true   # Or a power cut can bring back totals below those that were sent.

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}

processors:
  slo:
    storage: file_storage
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 500ms

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  extensions: [file_storage]
  telemetry:
    resource:
      # Restored counters continue the same series only under the same id. Make it unique to the replica.
      attributes:
        - {name: service.instance.id, value: "${env:INSTANCE_ID:-collector-0}"}
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
