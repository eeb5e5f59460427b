# Judges requests as the client sees them. It reads the spans of the libraries
# in docs/reference/sources.md, together with the engine's spans.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}

processors:
  slo:
    policies:
      # With a server criterion too, each request is joined to the engine's span, and a miss gets its cause.
      - name: user
        attainment_target: 0.99
        criteria:
          client.e2e: 8s
          server.ttft: 5s
        # If an application and a proxy both report a call, pick one:
        # match: {service.name: shop}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_BACKEND:-127.0.0.1:14317}
    tls: {insecure: true}

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
