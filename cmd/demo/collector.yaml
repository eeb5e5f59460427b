receivers:
  otlp:
    protocols:
      grpc: {endpoint: "${env:DEMO_LISTEN}"}

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 500ms
          server.tpot: 50ms
    # The whole run arrives at once, so there is nothing to wait for.
    windows: [5m]
    lateness: 0s
    flush_interval: 200ms

exporters:
  otlp_grpc:
    endpoint: ${env:DEMO_BACKEND}
    tls: {insecure: true}

service:
  telemetry:
    metrics: {level: none}
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
