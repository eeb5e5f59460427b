receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}
  prometheus:
    config:
      scrape_configs:
        - job_name: vllm
          scrape_interval: 5s
          static_configs: [{targets: ["127.0.0.1:8000"]}]   # Each vLLM, never a load balancer.

processors:
  slo:
    status: {endpoint: "127.0.0.1:8890"}
    policies:
      - name: chat
        attainment_target: 0.99
        criteria:
          server.ttft: 500ms   # Time to first token.
          server.e2e: 10s      # The whole answer.

exporters:
  otlp_grpc: {endpoint: "127.0.0.1:14317", tls: {insecure: true}}   # Your backend.

service:
  pipelines:
    traces: {receivers: [otlp], processors: [slo], exporters: [otlp_grpc]}
    metrics: {receivers: [otlp, prometheus], processors: [slo], exporters: [otlp_grpc]}
