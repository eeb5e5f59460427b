# The otelcol-slo distribution. `ocb --config builder-config.yaml` writes dist/otelcol-slo.
dist:
  name: otelcol-slo
  description: OpenTelemetry Collector with SLO attainment and goodput for LLM serving
  version: 0.1.0
  output_path: ./dist
  # Of Prometheus's service discovery, keep static, file, HTTP and Kubernetes: some 200 packages fewer.
  build_tags: remove_all_sd,enable_kubernetes_sd

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/prometheusreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkareceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.0
  - gomod: github.com/otelcol-slo/otelcol-slo v0.0.0
    import: github.com/otelcol-slo/otelcol-slo/gglibreceiver
    name: gglibreceiver

processors:
  - gomod: github.com/otelcol-slo/otelcol-slo v0.0.0
    import: github.com/otelcol-slo/otelcol-slo/sloprocessor
    name: sloprocessor
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/tailsamplingprocessor v0.165.0

connectors:
  - gomod: github.com/otelcol-slo/otelcol-slo v0.0.0
    import: github.com/otelcol-slo/otelcol-slo/sloconnector
    name: sloconnector

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/kafkaexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

replaces:
  # Relative to output_path.
  - github.com/otelcol-slo/otelcol-slo => ../
