# One member of the consumer group that counts. Run up to one for each partition. See docs/guides/fleet.md.
receivers:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-127.0.0.1:9092}"]
    traces: {topics: [llm_spans]}
    group_id: otelcol-slo
    initial_offset: earliest
    message_marking: {after: true}

connectors:
  slo:
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: {max: 2500ms, attainment_target: 0.995}
          server.e2e: 8s
    lateness: 30s   # Allows for the consumer's lag.

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [kafka], exporters: [slo]}
    metrics: {receivers: [slo], exporters: [otlp_grpc]}
