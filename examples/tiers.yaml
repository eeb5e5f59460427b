# Several policies at once, with the metrics served for Prometheus to scrape.
# Run it from the repository's root, where the policy file's path starts.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}

processors:
  slo:
    policies:
      - name: chat
        match: {tier: chat}
        attainment_target: 0.99
        criteria:
          server.ttft: 500ms
          server.tpot: {max: 50ms, attainment_target: 0.999}
      - name: chat_short_prompts
        match: {tier: chat}
        conditions: ['span.attributes["gen_ai.usage.prompt_tokens"] < 2048']
        criteria:
          server.ttft: 200ms
      - file: examples/policies/batch.slo.json
        match: {tier: [batch, bulk]}
    dimensions: [gen_ai.request.model, service.name]
    # At least the scrape interval, so that Prometheus sees each counter at zero.
    zero_hold: 1m

exporters:
  prometheus: {endpoint: "127.0.0.1:8889"}
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [prometheus]}
