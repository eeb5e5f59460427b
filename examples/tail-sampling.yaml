# Keep every trace that missed, and a tenth of the rest. slo comes first, so it counts them all.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}

processors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 150ms
          server.e2e: 4.5s
  tail_sampling:
    # The engine's span comes when the request ends. If other services send spans of the
    # same trace earlier, wait longer than the slowest request.
    decision_wait: 10s
    policies:
      - name: missed
        type: string_attribute
        string_attribute: {key: slo.verdict, values: [criteria_missed]}
      # Also keep requests that failed although they met their latency limits.
      - name: failed
        type: string_attribute
        string_attribute: {key: slo.outcome, values: [missed]}
      - name: the_rest
        type: probabilistic
        probabilistic: {sampling_percentage: 10}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo, tail_sampling], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
