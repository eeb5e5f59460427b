# A status page from a running vLLM's /metrics alone: no tracing, no Prometheus and no backend.
#   ENGINE_ADDRESS=127.0.0.1:8000 otelcol-slo --config examples/status.yaml
# Then open http://127.0.0.1:8890/.
receivers:
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          # Scrape each engine directly, never through a load balancer.
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:8000}"]}]

processors:
  slo:
    status: {endpoint: "${env:STATUS_ADDRESS:-127.0.0.1:8890}"}
    policies:
      - name: chat
        attainment_target: 0.99
        # Both limits are bucket boundaries of vLLM's histograms, which keeps the bounds narrow.
        criteria:
          server.ttft: 500ms
          server.e2e: 10s

exporters:
  nop:

service:
  telemetry:
    metrics: {level: none}
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [nop]}
