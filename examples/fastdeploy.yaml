# FastDeploy reports on a request only in its streamed response. Have your client or gateway ask for
# collect_metrics and stream_options.include_usage, and send each whole chunk, or just the last, as a log record.
# The metrics object alone cannot say that more will follow, so a pause of over 5 s would end its request early.
# Chunks hold generated text: mind where the logs go. In older releases, the TTFT histogram leaves out the queue.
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
          server.ttft: 500ms
          server.tpot: 50ms

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    logs: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
