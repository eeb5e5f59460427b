# Written by `make generate`. Do not edit.
placeholders:
  dimensions: CHART_DIMENSIONS
  minRequests: "987654"
  runbook: CHART_RUNBOOK
defaults:
  dimensions:
    - gen_ai.request.model
  runbook: https://github.com/otelcol-slo/otelcol-slo/blob/main/docs/runbook.md
groups:
  - name: slo_targets
    rules:
      - record: slo:reported_criterion:info
        expr: group by (slo_policy_name, slo_criterion_key) (slo_criterion_limit_seconds)
      - record: slo:criterion:info
        expr: slo:reported_criterion:info or (slo:criterion:info unless on () slo:reported_criterion:info)
      - record: slo:reported_target:ratio
        expr: min by (slo_policy_name, slo_criterion_key) (label_replace(slo_target_ratio, "slo_criterion_key", "joint", "", "") or slo_criterion_target_ratio)
      - record: slo:allowed_miss:ratio
        expr: 1 - (slo:reported_target:ratio or (last_over_time(slo:reported_target:ratio[1d]) unless on (slo_policy_name) slo:reported_criterion:info))
      - record: slo:excused_misses:count
        expr: (slo:allowed_miss:ratio > bool 0) * (987654 > bool 1) * 1.5
      - record: slo:burn_step:ratio
        expr: ((slo:allowed_miss:ratio) < ((clamp_min((1 + slo:allowed_miss:ratio) / 2, 0.75) - slo:allowed_miss:ratio) / (14.4 - 1)) or ((clamp_min((1 + slo:allowed_miss:ratio) / 2, 0.75) - slo:allowed_miss:ratio) / (14.4 - 1)) or (slo:allowed_miss:ratio))
  - name: slo_engines
    rules:
      - record: slo:engines:count
        expr: sum by (CHART_DIMENSIONS, otel_metric_overflow, slo_engine_health) (slo_engines)
      - record: slo:unserving_engines:count
        expr: sum without (slo_engine_health) (slo:engines:count{slo_engine_health!="serving"})
      - record: slo:serving_engines:count
        expr: sum by (CHART_DIMENSIONS, otel_metric_overflow) (slo_engines{slo_engine_health="serving"} or last_over_time(slo_engines{slo_engine_health="serving"}[1m15s]))
      - record: slo:traffic_while_serving:increase5m
        expr: sum without (slo_engine_health) (slo:engines:count{slo_engine_health="stalled"}) > 0 or max by (CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total[5m]) or increase(slo_requests_total[5m]) or 0 * slo_engines) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:engines:count{slo_engine_health="serving"} > 0 or last_over_time(slo:traffic_while_serving:increase5m[10m]) and sum without (slo_engine_health) (slo:engines:count{slo_engine_health="down"}) > 0
      - record: slo:last_traffic:increase5m
        expr: last_over_time(slo:traffic_while_serving:increase5m[1d])
      - record: slo:outage:engines
        expr: (slo:unserving_engines:count or 0 * slo:last_traffic:increase5m) and last_over_time(slo:serving_engines:count[1d]) == 0 and (slo:last_traffic:increase5m > 0 or slo:unserving_engines:count == 0 unless slo:last_traffic:increase5m) unless on (CHART_DIMENSIONS, otel_metric_overflow) (slo:unserving_engines:count > 0) >= on (CHART_DIMENSIONS, otel_metric_overflow) sum by (CHART_DIMENSIONS, otel_metric_overflow) (sum_over_time(slo_engines{slo_engine_health!="serving"}[2m30s]))
      - record: slo:collector_fleet:engines
        expr: group by (CHART_DIMENSIONS, otel_metric_overflow, job, instance) (slo_engines{slo_engine_health="serving"} > 0) * on (CHART_DIMENSIONS, otel_metric_overflow) group_left () sum without (slo_engine_health) (slo:engines:count) or slo:collector_fleet:engines and on (job, instance) max by (job, instance) (up) == 0
      - record: slo:traffic_while_reported:increase5m
        expr: max by (CHART_DIMENSIONS, otel_metric_overflow) (slo:offered:increase5m) and on () slo_criterion_limit_seconds
      - record: slo:unwatched:info
        expr: group by (CHART_DIMENSIONS, otel_metric_overflow) (slo:last_traffic:increase5m > 0 unless ignoring (slo_engine_health) slo:engines:count or last_over_time(slo:traffic_while_reported:increase5m[1d]) > 0 unless on () slo_criterion_limit_seconds or (slo:collector_fleet:engines and on (job, instance) max by (job, instance) (up) == 0) > on (CHART_DIMENSIONS, otel_metric_overflow) group_left () (sum without (slo_engine_health) (slo:engines:count) and slo:last_traffic:increase5m > 0))
      - record: slo:blind:info
        expr: group without () ((slo:last_traffic:increase5m > 0 unless ignoring (slo_engine_health) slo:engines:count{slo_engine_health="serving"} > 0) or max_over_time(slo:unwatched:info[1m30s]))
      - record: slo:trouble:info
        expr: topk by (CHART_DIMENSIONS, otel_metric_overflow, slo_trouble) (5, group by (CHART_DIMENSIONS, otel_metric_overflow, slo_engine_name, slo_trouble) (slo_engine_trouble))
      - record: slo:overdue:requests
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (slo_engine_overdue)
      - alert: SLOOutage
        expr: (slo:outage:engines or min_over_time(slo:unserving_engines:count[5m]) > 0 and slo:unserving_engines:count > 0 and slo:unserving_engines:count offset 5m > 0 and max_over_time(slo:serving_engines:count[5m]) == 0) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLOOutage",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 15s
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slooutage
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}no engine serves: {{ if gt $value 0.0 }}{{ $value }} stalled or down{{ else }}all are gone{{ end }}.{{ end }}{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
      - alert: SLOUnwatched
        expr: (slo:unwatched:info) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLOUnwatched",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) (slo:last_traffic:increase5m > 0 unless ignoring (slo_engine_health) slo:engines:count{slo_engine_health="serving"} > 0))
        for: 75s
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slounwatched
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}it had traffic, and no Collector reports it, or some of its engines, any more.{{ end }}'
      - alert: SLOEngineStalled
        expr: (sum without (slo_engine_health) (slo:engines:count{slo_engine_health="stalled"}) > 0) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLOEngineStalled",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 15s
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#sloenginestalled
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}engines hold requests and produce no tokens: {{ $value }} stalled.{{ end }}{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
      - alert: SLORequestsOverdue
        expr: (slo:overdue:requests > 0 >= 987654) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLORequestsOverdue",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 15s
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slorequestsoverdue
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}{{ $value | printf "%.0f" }} requests are still held, and already past a limit.{{ end }}{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
      - alert: SLOEngineDown
        expr: sum without (slo_engine_health) (slo:engines:count{slo_engine_health="down"}) > 0 and slo:serving_engines:count > 0
        for: 2m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#sloenginedown
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}engines do not answer scrapes, while others serve: {{ $value }} down.{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
      - alert: SLOEngineSlow
        expr: max by (CHART_DIMENSIONS, otel_metric_overflow, slo_engine_name) (slo_engine_trouble{slo_trouble="slow"}) > 0
        for: 5m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#sloengineslow
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}this engine misses more than its peers.'
  - name: slo_fast_burn
    rules:
      - record: slo:offered:increase5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[5m]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[5m]))
      - record: slo:missed:increase5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[5m]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[5m]))
      - record: slo:ended:increase5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[5m]))
      - record: slo:lost:increase5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[5m]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[5m]))
      - record: slo:seen_miss:ratio_rate5m
        expr: 1 - (clamp_max((slo:offered:increase5m - slo:missed:increase5m) / (slo:offered:increase5m - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase5m > 0.001), 1) or slo:offered:increase5m ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase5m / (slo:ended:increase5m + slo:lost:increase5m)) and slo:offered:increase5m{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase5m + slo:lost:increase5m) or slo:missed:increase5m / (slo:offered:increase5m > 0)
      - record: slo:certain_miss:ratio_rate5m
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate5m and (slo:offered:increase5m >= 987654 and slo:missed:increase5m > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase5m == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase5m)))
      - record: slo:offered:increase1h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[1h]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[1h]))
      - record: slo:missed:increase1h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[1h]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[1h]))
      - record: slo:ended:increase1h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[1h]))
      - record: slo:lost:increase1h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[1h]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[1h]))
      - record: slo:seen_miss:ratio_rate1h
        expr: 1 - (clamp_max((slo:offered:increase1h - slo:missed:increase1h) / (slo:offered:increase1h - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase1h > 0.001), 1) or slo:offered:increase1h ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase1h / (slo:ended:increase1h + slo:lost:increase1h)) and slo:offered:increase1h{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase1h + slo:lost:increase1h) or slo:missed:increase1h / (slo:offered:increase1h > 0)
      - record: slo:certain_miss:ratio_rate1h
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate1h and (slo:offered:increase1h >= 987654 and slo:missed:increase1h > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase1h == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase1h)))
      - record: slo:judged:increase1h
        expr: max without (slo_seen_by) (slo:offered:increase1h)
      - alert: SLOFastBurn
        expr: (slo:certain_miss:ratio_rate1h > on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio + (14.4 - 1) * slo:burn_step:ratio) and slo:certain_miss:ratio_rate5m > on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio + (14.4 - 1) * slo:burn_step:ratio) and slo:judged:increase1h >= 987654 and max without (slo_seen_by) (slo:missed:increase1h) > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLOFastBurn",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 2m
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slofastburn
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}{{ $value | humanizePercentage }} of the last 1h''s traffic missed.{{ end }}{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
  - name: slo_sustained_burn
    rules:
      - record: slo:offered:increase30m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[30m]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[30m]))
      - record: slo:missed:increase30m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[30m]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[30m]))
      - record: slo:ended:increase30m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[30m]))
      - record: slo:lost:increase30m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[30m]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[30m]))
      - record: slo:seen_miss:ratio_rate30m
        expr: 1 - (clamp_max((slo:offered:increase30m - slo:missed:increase30m) / (slo:offered:increase30m - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase30m > 0.001), 1) or slo:offered:increase30m ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase30m / (slo:ended:increase30m + slo:lost:increase30m)) and slo:offered:increase30m{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase30m + slo:lost:increase30m) or slo:missed:increase30m / (slo:offered:increase30m > 0)
      - record: slo:certain_miss:ratio_rate30m
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate30m and (slo:offered:increase30m >= 987654 and slo:missed:increase30m > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase30m == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase30m)))
      - record: slo:offered:increase6h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[6h]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[6h]))
      - record: slo:missed:increase6h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[6h]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[6h]))
      - record: slo:ended:increase6h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[6h]))
      - record: slo:lost:increase6h
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[6h]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[6h]))
      - record: slo:seen_miss:ratio_rate6h
        expr: 1 - (clamp_max((slo:offered:increase6h - slo:missed:increase6h) / (slo:offered:increase6h - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase6h > 0.001), 1) or slo:offered:increase6h ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase6h / (slo:ended:increase6h + slo:lost:increase6h)) and slo:offered:increase6h{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase6h + slo:lost:increase6h) or slo:missed:increase6h / (slo:offered:increase6h > 0)
      - record: slo:certain_miss:ratio_rate6h
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate6h and (slo:offered:increase6h >= 987654 and slo:missed:increase6h > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase6h == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase6h)))
      - record: slo:judged:increase6h
        expr: max without (slo_seen_by) (slo:offered:increase6h)
      - alert: SLOSustainedBurn
        expr: (slo:certain_miss:ratio_rate6h > on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio + (6 - 1) * slo:burn_step:ratio) and slo:certain_miss:ratio_rate30m > on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio + (6 - 1) * slo:burn_step:ratio) and slo:judged:increase6h >= 987654 and max without (slo_seen_by) (slo:missed:increase6h) > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLOSustainedBurn",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 5m
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slosustainedburn
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}{{ $value | humanizePercentage }} of the last 6h''s traffic missed.{{ end }}{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
  - name: slo_slow_burn
    interval: 2m
    rules:
      - record: slo:offered:increase3d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[3d]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[3d]))
      - record: slo:missed:increase3d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[3d]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[3d]))
      - record: slo:ended:increase3d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[3d]))
      - record: slo:lost:increase3d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[3d]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[3d]))
      - record: slo:seen_miss:ratio_rate3d
        expr: 1 - (clamp_max((slo:offered:increase3d - slo:missed:increase3d) / (slo:offered:increase3d - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase3d > 0.001), 1) or slo:offered:increase3d ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase3d / (slo:ended:increase3d + slo:lost:increase3d)) and slo:offered:increase3d{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase3d + slo:lost:increase3d) or slo:missed:increase3d / (slo:offered:increase3d > 0)
      - record: slo:certain_miss:ratio_rate3d
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate3d and (slo:offered:increase3d >= 987654 and slo:missed:increase3d > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase3d == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase3d)))
      - record: slo:judged:increase3d
        expr: max without (slo_seen_by) (slo:offered:increase3d)
      - alert: SLOSlowBurn
        expr: slo:certain_miss:ratio_rate3d > on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio + (1 - 1) * slo:burn_step:ratio) and slo:certain_miss:ratio_rate6h > on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio + (1 - 1) * slo:burn_step:ratio) and slo:judged:increase3d >= 987654 and max without (slo_seen_by) (slo:missed:increase3d) > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count
        for: 30m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#sloslowburn
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ $value | humanizePercentage }} of the last 3d''s traffic missed.{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
  - name: slo_acute_burn
    rules:
      - record: slo:offered:increase1m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[1m]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[1m])) or sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[2m30s]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[2m30s])) * 60 / 150
        when:
          noAcute: false
      - record: slo:missed:increase1m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[1m]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[1m])) or sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[2m30s]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[2m30s])) * 60 / 150
        when:
          noAcute: false
      - record: slo:ended:increase1m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[1m])) or sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[2m30s])) * 60 / 150
        when:
          noAcute: false
      - record: slo:lost:increase1m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[1m]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[1m])) or sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[2m30s]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[2m30s])) * 60 / 150
        when:
          noAcute: false
      - record: slo:seen_miss:ratio_rate1m
        expr: 1 - (clamp_max((slo:offered:increase1m - slo:missed:increase1m) / (slo:offered:increase1m - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase1m > 0.001), 1) or slo:offered:increase1m ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase1m / (slo:ended:increase1m + slo:lost:increase1m)) and slo:offered:increase1m{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase1m + slo:lost:increase1m) or slo:missed:increase1m / (slo:offered:increase1m > 0)
        when:
          noAcute: false
      - record: slo:certain_miss:ratio_rate1m
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate1m and (slo:offered:increase1m >= 987654 and slo:missed:increase1m > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase1m == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase1m)))
        when:
          noAcute: false
      - record: slo:judged:increase1m
        expr: max without (slo_seen_by) (slo:offered:increase1m)
        when:
          noAcute: false
      - alert: SLOAcuteBurn
        expr: (slo:certain_miss:ratio_rate1m > on (slo_policy_name, slo_criterion_key) group_left () clamp_min((slo:allowed_miss:ratio + (14.4 - 1) * slo:burn_step:ratio), 0.25) and slo:judged:increase1m >= 987654 and max without (slo_seen_by) (slo:missed:increase1m) > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLOAcuteBurn",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#sloacuteburn
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}{{ $value | humanizePercentage }} of the last 1m''s traffic missed.{{ end }}{{range query "slo:trouble:info"}}{{$ours := true}}{{range $k,$v := .Labels}}{{if not (or (match "^(__|slo_)" $k) (eq $v (index $labels $k)))}}{{$ours = false}}{{end}}{{end}}{{if $ours}} {{.Labels.slo_engine_name}} is {{.Labels.slo_trouble}}.{{end}}{{end}}'
        when:
          noAcute: false
  - name: slo_outage_cost
    rules:
      - record: slo:demand_while_serving:rate5m
        expr: max without (slo_criterion_key, slo_seen_by) (max_over_time(slo:offered:increase5m{slo_seen_by="engine"}[1m30s]) or max_over_time(slo:ended:increase5m[1m30s])) / 300 and on (CHART_DIMENSIONS, otel_metric_overflow) slo:engines:count{slo_engine_health="serving"} > 0 unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"} or last_over_time(slo:demand_while_serving:rate5m[10m]) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:unserving_engines:count > 0
      - record: slo:demand_in_outage:rate5m
        expr: last_over_time(slo:demand_while_serving:rate5m[1d]) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:outage:engines
      - record: slo:turned_away:rate
        expr: clamp_min(slo:demand_in_outage:rate5m - on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_offered_requests_total{slo_outcome="missed",slo_seen_by="engine"}[2m30s])), 0) or on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) slo:demand_in_outage:rate5m
      - record: slo:turned_away:increase5m
        expr: sum_over_time(slo:turned_away:rate[5m:15s]) * 15
  - name: slo_budget
    interval: 2m
    rules:
      - record: slo:offered:increase30d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome!="stopped"}[30d]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome!="stopped"}[30d]))
      - record: slo:missed:increase30d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="missed"}[30d]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="missed"}[30d]))
      - record: slo:ended:increase30d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result=~"finished|failed"}[30d]))
      - record: slo:lost:increase30d
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (increase(slo_engine_requests_total{slo_engine_result="rejected"}[30d]) or increase(slo_abandoned_total{slo_abandoned_kind="driven_away"}[30d]))
      - record: slo:seen_miss:ratio_rate30d
        expr: 1 - (clamp_max((slo:offered:increase30d - slo:missed:increase30d) / (slo:offered:increase30d - ignoring (slo_criterion_key, slo_seen_by) group_left () slo:lost:increase30d > 0.001), 1) or slo:offered:increase30d ^ 0) * ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase30d / (slo:ended:increase30d + slo:lost:increase30d)) and slo:offered:increase30d{slo_criterion_key!="server.itl",slo_seen_by="engine"} > 0 < ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase30d + slo:lost:increase30d) or slo:missed:increase30d / (slo:offered:increase30d > 0)
      - record: slo:certain_miss:ratio_rate30d
        expr: max without (slo_seen_by) (slo:seen_miss:ratio_rate30d and (slo:offered:increase30d >= 987654 and slo:missed:increase30d > on (slo_policy_name, slo_criterion_key) group_left () slo:excused_misses:count or slo:offered:increase30d == ignoring (slo_seen_by) group_left () max without (slo_seen_by) (slo:offered:increase30d)))
      - record: slo:unknown:increase30d
        expr: max without (slo_seen_by) (sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_seen_by) (label_replace(increase(slo_offered_requests_total{slo_outcome="unknown"}[30d]), "slo_criterion_key", "joint", "", "") or increase(slo_offered_criterion_requests_total{slo_outcome="unknown"}[30d])))
      - record: slo:budgeted:increase30d
        expr: max without (slo_seen_by) ((0 * slo:offered:increase30d{slo_seen_by="engine"} + ignoring (slo_criterion_key, slo_seen_by) group_left () (slo:ended:increase30d + slo:lost:increase30d)) > slo:offered:increase30d or slo:offered:increase30d)
      - record: slo:turned_away:increase30d
        expr: 0 * slo:budgeted:increase30d + ignoring (slo_criterion_key, slo_seen_by) group_left () sum_over_time(slo:turned_away:increase5m[30d:5m]) or 0 * slo:budgeted:increase30d
      - record: slo:error_budget_left:ratio_30d
        expr: 1 - ((slo:certain_miss:ratio_rate30d * slo:budgeted:increase30d or 0 * (slo:turned_away:increase30d > 0)) + slo:turned_away:increase30d) / (slo:budgeted:increase30d + clamp_min(slo:turned_away:increase30d - slo:unknown:increase30d or slo:turned_away:increase30d, 0)) / on (slo_policy_name, slo_criterion_key) group_left () (slo:allowed_miss:ratio > 0)
  - name: slo_spans
    rules:
      - record: slo:requests:rate5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_outcome) (rate(slo_requests_total[5m]))
      - record: slo:output_tokens:rate5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_outcome) (rate(slo_tokens_total{gen_ai_token_type="output"}[5m]))
      - record: slo:criterion_requests:rate5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_criterion_outcome) (rate(slo_criterion_requests_total[5m]))
      - record: slo:attainment:ratio_rate5m
        expr: ((sum without (slo_outcome) (slo:requests:rate5m{slo_outcome="met"})) / ((sum without (slo_outcome) (slo:requests:rate5m)) > 0)) unless sum without (slo_criterion_key) (sum without (slo_criterion_outcome) (slo:criterion_requests:rate5m{slo_criterion_outcome="unknown"}) > 0 unless sum without (slo_criterion_outcome) (slo:criterion_requests:rate5m{slo_criterion_outcome!="unknown"}) > 0)
        labels:
          slo_bound: lower
      - record: slo:goodput_requests:rate5m
        expr: (sum without (slo_outcome) (slo:requests:rate5m{slo_outcome="met"})) unless sum without (slo_criterion_key) (sum without (slo_criterion_outcome) (slo:criterion_requests:rate5m{slo_criterion_outcome="unknown"}) > 0 unless sum without (slo_criterion_outcome) (slo:criterion_requests:rate5m{slo_criterion_outcome!="unknown"}) > 0)
        labels:
          slo_bound: lower
      - record: slo:goodput_tokens:rate5m
        expr: (sum without (slo_outcome) (slo:output_tokens:rate5m{slo_outcome="met"})) unless sum without (slo_criterion_key) (sum without (slo_criterion_outcome) (slo:criterion_requests:rate5m{slo_criterion_outcome="unknown"}) > 0 unless sum without (slo_criterion_outcome) (slo:criterion_requests:rate5m{slo_criterion_outcome!="unknown"}) > 0)
        labels:
          slo_bound: lower
      - record: slo:attainment:ratio_rate5m
        expr: (sum without (slo_outcome) (slo:requests:rate5m{slo_outcome=~"met|unknown"})) / ((sum without (slo_outcome) (slo:requests:rate5m)) > 0)
        labels:
          slo_bound: upper
      - record: slo:goodput_requests:rate5m
        expr: sum without (slo_outcome) (slo:requests:rate5m{slo_outcome=~"met|unknown"})
        labels:
          slo_bound: upper
      - record: slo:goodput_tokens:rate5m
        expr: sum without (slo_outcome) (slo:output_tokens:rate5m{slo_outcome=~"met|unknown"})
        labels:
          slo_bound: upper
  - name: slo_offered
    rules:
      - record: slo:results:rate5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_engine_result) (rate(slo_engine_requests_total[5m]))
      - record: slo:observations:rate5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_criterion_outcome) (rate(slo_aggregate_observations_total{slo_criterion_key!="server.itl"}[5m]))
      - record: slo:engine_offered:rate5m
        expr: sum without (slo_engine_result) (slo:results:rate5m or slo:overdue:requests / 300)
      - record: slo:wanted:rate5m
        expr: slo:engine_offered:rate5m - on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) group_left () sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_abandoned_total{slo_abandoned_kind=~"stopped|unknown"}[5m])) or slo:engine_offered:rate5m
      - record: slo:fleet_outage:ratio_5m
        expr: clamp_max(count_over_time(slo:outage:engines[5m:15s]) / 20, 1) unless ignoring (slo_engine_health) slo:engines:count or avg_over_time((sum without (slo_engine_health) (slo:engines:count{slo_engine_health="serving"}) == bool 0)[5m:15s]) and on (CHART_DIMENSIONS, otel_metric_overflow) count by (CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_engine_outage_seconds_total[5m])) > 1 or min by (CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_engine_outage_seconds_total[5m]))
      - record: slo:outage:ratio_5m
        expr: group without () (slo:engine_offered:rate5m or slo:demand_in_outage:rate5m) * on (CHART_DIMENSIONS, otel_metric_overflow) group_left () slo:fleet_outage:ratio_5m > 0 unless on (slo_policy_name) (slo:criterion:info{slo_criterion_key=~"client[.].+"} unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"server[.].+"})
      - record: slo:doubted:info
        expr: group by (slo_policy_name) (slo_offered_attainment_ratio unless ignoring (slo_bound, slo_window) slo_offered_attainment_ratio{slo_bound="lower"})
      - record: slo:none_finished:zero
        expr: (0 * ((slo:wanted:rate5m > 0.000000001) or slo:outage:ratio_5m) unless sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"}) > 0)
      - record: slo:ended_of_demand:ratio_5m
        expr: min without (least) (clamp_max(sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result=~"finished|failed"}) / ((sum by (slo_policy_name) (slo:engine_offered:rate5m) + (clamp_min(sum by (slo_policy_name) (rate(slo_offered_requests_total{slo_outcome="unknown",slo_seen_by="engine"}[5m]) or -slo:requests:rate5m{slo_outcome="unknown"} or -rate(slo_abandoned_total{slo_abandoned_kind="unknown"}[5m])), 0) and max by (slo_policy_name) (slo:outage:ratio_5m)) or sum by (slo_policy_name) (slo:engine_offered:rate5m)) > 0), 1) or label_replace(clamp_min(1 - max by (slo_policy_name) (slo:outage:ratio_5m), 0), "least", "uptime", "", ""))
        when:
          ignoreStopped: false
      - record: slo:ended_of_demand:ratio_5m
        expr: min without (least) (clamp_max(sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result=~"finished|failed"}) / (((sum by (slo_policy_name) ((slo:engine_offered:rate5m - on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) group_left () sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_abandoned_total{slo_abandoned_kind=~"stopped"}[5m])) or slo:engine_offered:rate5m)) > 0.000000001) + (clamp_min(sum by (slo_policy_name) (rate(slo_offered_requests_total{slo_outcome="unknown",slo_seen_by="engine"}[5m]) or -slo:requests:rate5m{slo_outcome="unknown"} or -rate(slo_abandoned_total{slo_abandoned_kind="unknown"}[5m])), 0) and max by (slo_policy_name) (slo:outage:ratio_5m)) or (sum by (slo_policy_name) ((slo:engine_offered:rate5m - on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) group_left () sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_abandoned_total{slo_abandoned_kind=~"stopped"}[5m])) or slo:engine_offered:rate5m)) > 0.000000001)) > 0), 1) or label_replace(clamp_min(1 - max by (slo_policy_name) (slo:outage:ratio_5m), 0), "least", "uptime", "", ""))
        when:
          ignoreStopped: true
      - record: slo:offered_attainment:ratio_rate5m
        expr: ((0 * ((sum by (slo_policy_name) (slo:wanted:rate5m) > 0.000000001) or max by (slo_policy_name) (slo:outage:ratio_5m)) unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or (0 * (sum by (slo_policy_name) (slo:results:rate5m) > 0) unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or (((sum by (slo_policy_name) (slo:requests:rate5m{slo_outcome="met"})) / ((sum by (slo_policy_name) (slo:requests:rate5m)) > 0) * slo:ended_of_demand:ratio_5m) unless sum by (slo_policy_name) (sum by (slo_policy_name, slo_criterion_key) (slo:criterion_requests:rate5m{slo_criterion_outcome="unknown"}) > 0 unless sum by (slo_policy_name, slo_criterion_key) (slo:criterion_requests:rate5m{slo_criterion_outcome!="unknown"}) > 0))) unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"} unless slo:doubted:info and on (slo_policy_name) slo:requests:rate5m
        labels:
          slo_bound: lower
        when:
          traced: false
      - record: slo:offered_attainment:ratio_rate5m
        expr: ((0 * ((sum by (slo_policy_name) (slo:wanted:rate5m) > 0.000000001) or max by (slo_policy_name) (slo:outage:ratio_5m)) unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or (0 * (sum by (slo_policy_name) (slo:results:rate5m) > 0) unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or (((sum by (slo_policy_name) (slo:requests:rate5m{slo_outcome="met"})) / ((sum by (slo_policy_name) (slo:requests:rate5m)) > 0) * slo:ended_of_demand:ratio_5m) unless sum by (slo_policy_name) (sum by (slo_policy_name, slo_criterion_key) (slo:criterion_requests:rate5m{slo_criterion_outcome="unknown"}) > 0 unless sum by (slo_policy_name, slo_criterion_key) (slo:criterion_requests:rate5m{slo_criterion_outcome!="unknown"}) > 0))) unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"} unless slo:doubted:info
        labels:
          slo_bound: lower
        when:
          traced: true
      - record: slo:offered_attainment:ratio_rate5m
        expr: ((0 * ((sum by (slo_policy_name) (slo:wanted:rate5m) > 0.000000001) or max by (slo_policy_name) (slo:outage:ratio_5m)) unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or (0 * (sum by (slo_policy_name) (slo:results:rate5m) > 0) + 1 unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or ((sum by (slo_policy_name) (slo:requests:rate5m{slo_outcome=~"met|unknown"})) / ((sum by (slo_policy_name) (slo:requests:rate5m)) > 0) * clamp_max(sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result=~"finished|failed"}) / (sum by (slo_policy_name) (slo:wanted:rate5m) > 0.000000001), 1))) unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"} and on (slo_policy_name) slo:requests:rate5m
        labels:
          slo_bound: upper
        when:
          traced: false
      - record: slo:offered_attainment:ratio_rate5m
        expr: ((0 * ((sum by (slo_policy_name) (slo:wanted:rate5m) > 0.000000001) or max by (slo_policy_name) (slo:outage:ratio_5m)) unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or (0 * (sum by (slo_policy_name) (slo:results:rate5m) > 0) + 1 unless sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result="finished"}) > 0) or ((sum by (slo_policy_name) (slo:requests:rate5m{slo_outcome=~"met|unknown"})) / ((sum by (slo_policy_name) (slo:requests:rate5m)) > 0) * clamp_max(sum by (slo_policy_name) (slo:results:rate5m{slo_engine_result=~"finished|failed"}) / (sum by (slo_policy_name) (slo:wanted:rate5m) > 0.000000001), 1))) unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"}
        labels:
          slo_bound: upper
        when:
          traced: true
      - record: slo:criteria_observed:count
        expr: count without (slo_criterion_key) ((sum without (slo_criterion_outcome) (slo:observations:rate5m{slo_criterion_outcome="pass"})) / ((sum without (slo_criterion_outcome) (slo:observations:rate5m)) > 0))
      - record: slo:aggregate_attainment:ratio_rate5m
        expr: (slo:none_finished:zero or min without (slo_criterion_key) ((sum without (slo_criterion_outcome) (slo:observations:rate5m{slo_criterion_outcome=~"pass|unknown"})) / ((sum without (slo_criterion_outcome) (slo:observations:rate5m)) > 0) or clamp_max(sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"}) / (slo:wanted:rate5m > 0.000000001), 1)) and ignoring (slo_criterion_key) slo:criteria_observed:count) unless on (slo_policy_name) (slo:requests:rate5m unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"})
        labels:
          slo_bound: upper
      - record: slo:aggregate_attainment:ratio_rate5m
        expr: sum without (slo_bound) (slo:aggregate_attainment:ratio_rate5m{slo_bound="upper"}) == 0 or clamp_min(1 - sum without (slo_criterion_key) (1 - ((sum without (slo_criterion_outcome) (slo:observations:rate5m{slo_criterion_outcome="pass"})) / ((sum without (slo_criterion_outcome) (slo:observations:rate5m)) > 0) or ((clamp_max((sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"})) / ((slo:engine_offered:rate5m) > 0), 1)) < (clamp_min(1 - slo:outage:ratio_5m, 0)) or (clamp_min(1 - slo:outage:ratio_5m, 0)) or (clamp_max((sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"})) / ((slo:engine_offered:rate5m) > 0), 1))))), 0) and sum without (slo_bound) (slo:aggregate_attainment:ratio_rate5m{slo_bound="upper"}) and slo:criteria_observed:count >= on (slo_policy_name) group_left () count by (slo_policy_name) (slo:criterion:info{slo_criterion_key!="server.itl"})
        labels:
          slo_bound: lower
        when:
          ignoreStopped: false
      - record: slo:aggregate_attainment:ratio_rate5m
        expr: sum without (slo_bound) (slo:aggregate_attainment:ratio_rate5m{slo_bound="upper"}) == 0 or clamp_min(1 - sum without (slo_criterion_key) (1 - ((sum without (slo_criterion_outcome) (slo:observations:rate5m{slo_criterion_outcome="pass"})) / ((sum without (slo_criterion_outcome) (slo:observations:rate5m)) > 0) or ((clamp_max((sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"})) / ((((slo:engine_offered:rate5m - on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) group_left () sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_abandoned_total{slo_abandoned_kind=~"stopped"}[5m])) or slo:engine_offered:rate5m) > 0.000000001)) > 0), 1)) < (clamp_min(1 - slo:outage:ratio_5m, 0)) or (clamp_min(1 - slo:outage:ratio_5m, 0)) or (clamp_max((sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"})) / ((((slo:engine_offered:rate5m - on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) group_left () sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (rate(slo_abandoned_total{slo_abandoned_kind=~"stopped"}[5m])) or slo:engine_offered:rate5m) > 0.000000001)) > 0), 1))))), 0) and sum without (slo_bound) (slo:aggregate_attainment:ratio_rate5m{slo_bound="upper"}) and slo:criteria_observed:count >= on (slo_policy_name) group_left () count by (slo_policy_name) (slo:criterion:info{slo_criterion_key!="server.itl"})
        labels:
          slo_bound: lower
        when:
          ignoreStopped: true
      - record: slo:outcomes:rate5m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_seen_by, slo_outcome) (rate(slo_offered_requests_total[5m]))
      - record: slo:not_overdue:ratio_5m
        expr: (sum without (slo_engine_result) (slo:results:rate5m)) / ((slo:engine_offered:rate5m) > 0) unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"}
      - record: slo:counted_attainment:ratio_rate5m
        expr: min without (slo_seen_by) ((sum without (slo_outcome) (slo:outcomes:rate5m{slo_outcome="met"})) / ((sum without (slo_outcome) (slo:outcomes:rate5m)) > 0) unless (sum without (slo_outcome) (slo:outcomes:rate5m{slo_outcome="met"}) == 0 and sum without (slo_outcome) (slo:outcomes:rate5m) < ignoring (slo_seen_by) group_left () sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"})))
        labels:
          slo_bound: lower
        when:
          ignoreStopped: false
      - record: slo:counted_attainment:ratio_rate5m
        expr: min without (slo_seen_by) ((sum without (slo_outcome) (slo:outcomes:rate5m{slo_outcome="met"})) / ((sum without (slo_outcome) (slo:outcomes:rate5m{slo_outcome!="stopped"})) > 0) unless (sum without (slo_outcome) (slo:outcomes:rate5m{slo_outcome="met"}) == 0 and sum without (slo_outcome) (slo:outcomes:rate5m{slo_outcome!="stopped"}) < ignoring (slo_seen_by) group_left () sum without (slo_engine_result) (slo:results:rate5m{slo_engine_result="finished"})))
        labels:
          slo_bound: lower
        when:
          ignoreStopped: true
      - record: slo:counted_attainment:ratio_rate5m
        expr: 1 - max without (slo_criterion_key, slo_seen_by) (slo:seen_miss:ratio_rate5m{slo_criterion_key="joint"})
        labels:
          slo_bound: upper
      - record: slo:group_offered_attainment:ratio_rate5m
        expr: (slo:none_finished:zero or clamp_min(1 - slo:outage:ratio_5m, 0) < (sum without (slo_bound) (slo:counted_attainment:ratio_rate5m{slo_bound="lower"}) * slo:not_overdue:ratio_5m or sum without (slo_bound) (slo:counted_attainment:ratio_rate5m{slo_bound="lower"})) or (sum without (slo_bound) (slo:counted_attainment:ratio_rate5m{slo_bound="lower"}) * slo:not_overdue:ratio_5m or sum without (slo_bound) (slo:counted_attainment:ratio_rate5m{slo_bound="lower"}))) unless on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (slo:engine_offered:rate5m and on (slo_policy_name) slo:doubted:info unless on (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) slo_aggregate_attainment_ratio{slo_bound="lower"})
        labels:
          slo_bound: lower
      - record: slo:group_offered_attainment:ratio_rate5m
        expr: slo:none_finished:zero or (sum without (slo_bound) (slo:counted_attainment:ratio_rate5m{slo_bound="upper"}) * slo:not_overdue:ratio_5m or sum without (slo_bound) (slo:counted_attainment:ratio_rate5m{slo_bound="upper"}))
        labels:
          slo_bound: upper
  - name: slo_evidence
    rules:
      - record: slo:requests:increase15m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_outcome) (increase(slo_requests_total[15m]))
      - record: slo:results:increase15m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_engine_result) (increase(slo_engine_requests_total[15m]))
      - record: slo:observations:increase15m
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow, slo_criterion_key, slo_criterion_outcome) (increase(slo_aggregate_observations_total[15m]))
      - alert: SLONoData
        expr: group by (slo_policy_name) (slo:criterion:info) unless on (slo_policy_name) (slo:requests:increase15m > 0 or slo:observations:increase15m{slo_criterion_key=~"client[.].+"} > 0 or slo_engine_queue_breached or slo:results:increase15m > 0 unless on (slo_policy_name) (slo:criterion:info{slo_criterion_key=~"client[.].+"} and on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"server[.].+"})) or absent(slo:criterion:info)
        for: 5m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#slonodata
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}nothing was counted for 15m. Either there is no traffic, or its telemetry does not arrive.'
      - alert: SLOEvidenceUnknown
        expr: (sum without (slo_outcome) (slo:requests:increase15m{slo_outcome="unknown"})) / (sum without (slo_outcome) (slo:requests:increase15m) > 0 >= 987654) > 0.1 or (sum without (slo_criterion_outcome) (slo:observations:increase15m{slo_criterion_outcome="unknown"})) / ((sum without (slo_criterion_outcome) (slo:observations:increase15m)) > 0) > 0.1 and ignoring (slo_criterion_key) sum without (slo_engine_result) (slo:results:increase15m) >= 987654 unless on (slo_policy_name) slo:requests:increase15m > 0
        for: 10m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#sloevidenceunknown
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ $value | humanizePercentage }} {{ if $labels.slo_criterion_key }}of observations lie in the bucket that the limit cuts; move the limit to a bound.{{ else }}of requests cannot be judged; slo_unknowns_total has the reason.{{ end }}'
      - alert: SLOSpanCoverageLow
        expr: (sum by (slo_policy_name) (slo:requests:increase15m)) / (sum by (slo_policy_name) (slo:results:increase15m{slo_engine_result=~"finished|failed"}) > 0 >= 987654) < 0.9 unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"}
        for: 10m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#slospancoveragelow
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}only {{ $value | humanizePercentage }} of the requests that the engines finished have a span.'
        when:
          traced: false
      - alert: SLOSpanCoverageLow
        expr: (sum by (slo_policy_name) (slo:requests:increase15m) or 0 * sum by (slo_policy_name) (slo:results:increase15m{slo_engine_result=~"finished|failed"})) / (sum by (slo_policy_name) (slo:results:increase15m{slo_engine_result=~"finished|failed"}) > 0 >= 987654) < 0.9 unless on (slo_policy_name) slo:criterion:info{slo_criterion_key=~"client[.].+"}
        for: 10m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#slospancoveragelow
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}only {{ $value | humanizePercentage }} of the requests that the engines finished have a span.'
        when:
          traced: true
      - alert: SLORequestsAbandoned
        expr: (sum without (slo_engine_result) (slo:results:increase15m{slo_engine_result="abandoned"})) / (sum without (slo_engine_result) (slo:results:increase15m) > 0 >= 987654) > 0.05
        for: 2m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#slorequestsabandoned
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}clients gave up on {{ $value | humanizePercentage }} of requests. Stop buttons count too.'
        when:
          pageOnAbandoned: false
      - alert: SLORequestsAbandoned
        expr: ((sum without (slo_engine_result) (slo:results:increase15m{slo_engine_result="abandoned"})) / (sum without (slo_engine_result) (slo:results:increase15m) > 0 >= 987654) > 0.05) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLORequestsAbandoned",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 2m
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slorequestsabandoned
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}clients gave up on {{ $value | humanizePercentage }} of requests. Stop buttons count too.{{ end }}'
        when:
          pageOnAbandoned: true
      - alert: SLORequestsRejected
        expr: ((sum without (slo_engine_result) (slo:results:increase15m{slo_engine_result="rejected"})) / (sum without (slo_engine_result) (slo:results:increase15m) > 0 >= 987654) > 0.05) or (-max without (alertname, alertstate, alertgroup, severity) (ALERTS{alertname="SLORequestsRejected",alertstate="firing"}) and on (CHART_DIMENSIONS, otel_metric_overflow) slo:blind:info)
        for: 2m
        labels:
          severity: page
        annotations:
          runbook_url: CHART_RUNBOOK#slorequestsrejected
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}{{ if lt $value 0.0 }}the evidence has vanished.{{ else }}the engines or the gateway refused {{ $value | humanizePercentage }} of requests.{{ end }}'
      - alert: SLOGroupsOverflow
        expr: sum by (slo_policy_name) (slo:requests:increase15m{otel_metric_overflow="true"} or slo:results:increase15m{otel_metric_overflow="true"}) > 0
        for: 5m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#slogroupsoverflow
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}there are more groups than cardinality_limit, so some share the overflow group, where one that fails can go unseen.'
      - alert: SLOQueueBreached
        expr: sum by (slo_policy_name, CHART_DIMENSIONS, otel_metric_overflow) (slo_engine_queue_breached) > 0
        for: 5m
        labels:
          severity: ticket
        annotations:
          runbook_url: CHART_RUNBOOK#sloqueuebreached
          summary: '{{range $k,$v := $labels}}{{if not (match "^(__name__|alert.*|severity)$" $k)}}[{{$k}}={{$v}}] {{end}}{{end}}requests keep waiting in gglib''s queue past the limit.'
