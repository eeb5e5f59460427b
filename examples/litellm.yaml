# LiteLLM's proxy, with `callbacks: [prometheus, otel]` under litellm_settings, and with
# OTEL_EXPORTER=otlp_grpc and OTEL_ENDPOINT=http://127.0.0.1:4317 in its environment. Either callback is enough.
#
# - Newer releases need a key for /metrics. Give the Collector one in LITELLM_API_KEY, or set
#   `require_auth_for_metrics_endpoint: false` under litellm_settings.
# - Leave USE_OTEL_LITELLM_REQUEST_SPAN unset, or no span counts. Nor do the spans of LiteLLM as a library.
#   Neither case gives a warning; describe such spans under `sources`.
# - If you rely on retries or fallbacks, use the metrics alone. A span ends at the first attempt that fails.
# - A call with no key shows only in the metrics.
# - TTFT is timed from the upstream call, and only for streams that succeed.
# - The metrics name the model that the client asked for, and the spans the one that was sent upstream.
# - Embeddings are in the histogram of whole calls. Match on the model to keep them apart.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: litellm
          metrics_path: /metrics/
          authorization: {credentials: "${env:LITELLM_API_KEY:-}"}
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:GATEWAY_ADDRESS:-127.0.0.1:4000}"]}]

processors:
  slo:
    policies:
      - name: answer
        attainment_target: 0.99
        criteria:
          client.e2e: 10s

  # Only the metrics have the time to the first token, so this one is in no traces pipeline.
  slo/first_token:
    policies:
      - name: first_token
        attainment_target: 0.99
        criteria:
          client.ttft: 1s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp, prometheus], processors: [slo, slo/first_token], exporters: [otlp_grpc]}
