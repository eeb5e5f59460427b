# The smallest useful Collector: OTLP in, the slo processor, OTLP out.
dist:
  name: my-collector
  output_path: ./build
receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
processors:
  - gomod: github.com/otelcol-slo/otelcol-slo v0.0.0
    import: github.com/otelcol-slo/otelcol-slo/sloprocessor
    name: sloprocessor
exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
replaces:
  # The clone's path, relative to output_path.
  - github.com/otelcol-slo/otelcol-slo => ../
