display_name: SLO Connector
type: slo
github_project: otelcol-slo/otelcol-slo

status:
  class: connector
  disable_codecov_badge: true
  stability:
    alpha: [traces_to_metrics, metrics_to_metrics, logs_to_metrics]
  distributions: []

tests:
  config:
    policies:
      - name: chat
        criteria:
          server.ttft: 500ms

attributes:
  point_result:
    name_override: result
    description: Whether the point was used, or why it was left out. An unmatched one counts only for load and health.
    type: string
    enum: [used, unmatched, no_value, invalid, repeated, out_of_order, stale_page, over_limit]
  result:
    description: What became of the item.
    type: string
    enum: [judged, unmatched, ignored, duplicate]

telemetry:
  metrics:
    connector_slo_engine_points:
      enabled: true
      description: Data points of the engine metrics that are read, by what became of them.
      stability: alpha
      unit: "{point}"
      sum: {value_type: int, monotonic: true}
      attributes: [point_result]
    connector_slo_failed_flushes:
      enabled: true
      description: Flushes that a metrics pipeline refused. Their counts are carried into the next.
      stability: alpha
      unit: "{flush}"
      sum: {value_type: int, monotonic: true}
    connector_slo_groups:
      enabled: true
      description: Groups of requests held at the last flush.
      stability: alpha
      unit: "{group}"
      gauge: {value_type: int}
    connector_slo_items:
      enabled: true
      description: Spans and log records seen, by what became of them.
      stability: alpha
      unit: "{item}"
      sum: {value_type: int, monotonic: true}
      attributes: [result]
    connector_slo_late_requests:
      enabled: true
      description: Requests that were counted more than `lateness` after their end, once for each policy.
      stability: alpha
      unit: "{request}"
      sum: {value_type: int, monotonic: true}
    connector_slo_overflow_requests:
      enabled: true
      description: Requests counted in an overflow group, once for each policy.
      stability: alpha
      unit: "{request}"
      sum: {value_type: int, monotonic: true}
