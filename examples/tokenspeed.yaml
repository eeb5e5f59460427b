# TokenSpeed, started with --enable-log-request-stats, its output going to a file.
# Its timings start after tokenising. Its lines have no trace id, so one that is sent twice counts twice.
# This uses the connector, because with no shared otlp receiver the processor could lose its last counts at shutdown.
receivers:
  file_log:
    include: ["${env:ENGINE_LOG:-/var/log/tokenspeed/*.log}"]
    resource: {gen_ai.request.model: my-model}   # Its lines name no model.

connectors:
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
    logs: {receivers: [file_log], exporters: [slo]}
    metrics: {receivers: [slo], exporters: [otlp_grpc]}
