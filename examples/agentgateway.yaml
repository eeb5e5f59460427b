# agentgateway. Its errors name no model, so group and match its metrics by route.
# A request that it refuses before it knows it to be for a model is not seen.
receivers:
  prometheus:
    config:
      scrape_configs:
        - job_name: agentgateway
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:GATEWAY_ADDRESS:-127.0.0.1:15020}"]}]

processors:
  slo:
    dimensions: [route]
    policies:
      - name: chat
        attainment_target: 0.99
        criteria: # Each limit is a bound of its histogram.
          client.ttft: 500ms
          client.e2e: 10.24s

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    metrics: {receivers: [prometheus], processors: [slo], exporters: [otlp_grpc]}
