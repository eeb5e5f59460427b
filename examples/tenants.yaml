# A tenant's own limits and figures, from vLLM's spans. See docs/guides/tenants.md.
# Whatever authenticates the caller sets the header `X-Request-Id: TENANT.UNIQUE`, such as acme.7f3a9c.
# vLLM puts a prefix before it: chatcmpl-acme.7f3a9c, or cmpl-acme.7f3a9c-0.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: ${env:SCRAPE_INTERVAL:-5s}
          static_configs: [{targets: ["${env:ENGINE_ADDRESS:-127.0.0.1:8000}"]}]

processors:
  slo:
    policies:
      # Keep a policy with no conditions. Only it sees stalls, outages and the clients that gave up.
      - name: everyone
        attainment_target: 0.99
        criteria:
          server.ttft: 2s
      - name: acme
        conditions: ['IsMatch(span.attributes["gen_ai.request.id"], "^[a-z]+-acme[.]")']
        attainment_target: 0.999
        criteria:
          server.ttft: 500ms
      - name: globex
        conditions: ['IsMatch(span.attributes["gen_ai.request.id"], "^[a-z]+-globex[.]")']
        attainment_target: 0.95
        criteria:
          server.ttft: 1s
  batch:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo, batch], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp, prometheus], processors: [slo], exporters: [otlp_grpc]}
