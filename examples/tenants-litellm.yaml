# Figures for every team of a LiteLLM proxy, and a tighter limit for one of them. See docs/guides/tenants.md.
# LiteLLM needs `callbacks: [prometheus]` under litellm_settings. Newer releases need a key for /metrics:
# give the Collector one in LITELLM_API_KEY.
receivers:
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
    dimensions: [gen_ai.request.model, team_alias]
    policies:
      - name: everyone
        attainment_target: 0.99
        criteria:
          client.e2e: 10s
      - name: acme
        match: {team_alias: acme}
        attainment_target: 0.999
        criteria:
          client.ttft: 1s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [otlp_grpc]}
