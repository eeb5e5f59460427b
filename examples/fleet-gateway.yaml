# One of many replicas behind a load balancer. Prometheus scrapes each on port 8889, and sums them. See docs/guides/fleet.md.
# It counts spans only. If you give it engines' metrics too, set evidence: spans, or finished requests count twice.
# The brackets around POD_IP are for IPv6, and do no harm to IPv4.
extensions:
  health_check: {endpoint: "[${env:POD_IP:-127.0.0.1}]:13133"}
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-slo}
    create_directory: true
    fsync: true   # Or a power cut can bring back totals below those that were sent.

receivers:
  otlp:
    protocols:
      grpc: {endpoint: "[${env:POD_IP:-127.0.0.1}]:4317"}

processors:
  memory_limiter: {check_interval: 1s, limit_mib: 800}
  slo:
    storage: file_storage
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: {max: 2500ms, attainment_target: 0.995}
          server.e2e: 8s
    zero_hold: 1m   # At least Prometheus's scrape interval.
  batch:

exporters:
  prometheus:
    endpoint: "[${env:POD_IP:-127.0.0.1}]:8889"
    enable_open_metrics: true   # Carries the exemplars.
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  extensions: [health_check, file_storage]
  telemetry:
    resource:
      attributes:
        - {name: service.instance.id, value: "${env:POD_NAME:-gateway-0}"}
  pipelines:
    traces: {receivers: [otlp], processors: [memory_limiter, slo, batch], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [prometheus]}
