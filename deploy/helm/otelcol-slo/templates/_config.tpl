{{/* The Collector's configuration. */}}
{{- define "otelcol-slo.config" -}}
{{- $config := include "otelcol-slo.baseConfig" . | fromYaml -}}
{{- with $config.Error }}{{ fail . }}{{ end -}}
{{- range $key, $value := .Values.slo }}
{{- $_ := set $config.processors.slo $key $value -}}
{{- end }}
{{- mergeOverwrite (deepCopy $config) .Values.config | toYaml -}}
{{- end }}

{{- define "otelcol-slo.baseConfig" -}}
{{- $listen := "${env:LISTEN_IP:-127.0.0.1}" -}}
{{- $backend := print "otlp_" .Values.backend.protocol -}}
{{- $signals := empty .Values.backend.endpoint | ternary list .Values.backend.signals -}}
extensions:
  health_check: {endpoint: "{{ $listen }}:13133"}
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-slo}
    create_directory: true
    fsync: true

receivers:
  otlp:
    protocols:
      # The default buffer is 512 KiB for each engine that is sending.
      grpc: {endpoint: "{{ $listen }}:4317", read_buffer_size: 32768}
      http: {endpoint: "{{ $listen }}:4318"}
  prometheus:
    config:
      scrape_configs:
        - {{ include "otelcol-slo.scrape" . | indent 10 | trim }}

processors:
  memory_limiter: {check_interval: 1s, limit_percentage: 80, spike_limit_percentage: 15}
  batch: {}
  slo:
    policies: {{ toJson .Values.policies }}
    storage: file_storage
    status: {endpoint: "{{ $listen }}:8890"}
    zero_hold: 1m
    expect_engines: true
    {{- if .Values.engines.attributes.role }}
    prefill: {role: prefill}
    {{- end }}
    {{- if or .Values.engines.traced (gt (int .Values.replicas) 1) }}
    # An engine's spans and its scrapes may reach different Collectors, so all must count by the same one of the two.
    evidence: {{ .Values.engines.traced | ternary "spans" "histograms" }}
    {{- end }}

exporters:
  nop: {}
  prometheus: {endpoint: "{{ $listen }}:8889", enable_open_metrics: true}
  {{- if $signals }}
  {{ $backend }}: {{ merge (dict "endpoint" .Values.backend.endpoint) .Values.backend.settings | toJson }}
  {{- end }}

service:
  extensions: [health_check, file_storage]
  telemetry:
    resource:
      attributes:
        - {name: service.instance.id, value: "${env:POD_NAME:-otelcol-slo-0}"}
    metrics:
      readers:
        - pull: {exporter: {prometheus: {host: "{{ $listen }}", port: 8888}}}
  pipelines:
    {{- if has "traces" $signals }}
    traces: {receivers: [otlp], processors: [memory_limiter, slo, batch], exporters: [{{ $backend }}]}
    {{- else }}
    traces: {receivers: [otlp], processors: [memory_limiter, slo], exporters: [nop]}
    {{- end }}
    # Both pipelines share one set of counts, so the engines' own series can end here.
    metrics/engines: {receivers: [prometheus], processors: [slo], exporters: [nop]}
    metrics: {receivers: [otlp], processors: [slo], exporters: [prometheus{{ if has "metrics" $signals }}, {{ $backend }}{{ end }}]}
{{- end }}

{{/* Pods that are not ready, or are terminating, are scraped too: they may be hung, or still hold requests. */}}
{{- define "otelcol-slo.scrape" -}}
{{- $engines := .Values.engines -}}
job_name: engines
scrape_interval: {{ $engines.scrapeInterval }}
metrics_path: {{ quote $engines.path }}
# Each target would keep a decompressor of its own.
enable_compression: false
{{- if not (or .Values.slo.sources (dig "processors" "slo" "sources" nil .Values.config)) }}
# The series that the built-in sources read. `make generate` writes the pattern.
metric_relabel_configs:
  - {action: keep, source_labels: [__name__], regex: '(target_info|otel_scope_info|dynamo_frontend_(request_duration_seconds|requests|time_to_first_token_seconds)|(gen_ai\.server\.request\.duration|gen_ai\.server\.time_per_output_token|gen_ai\.server\.time_to_first_token|gen_ai_server_request_duration|gen_ai_server_request_duration_seconds|gen_ai_server_time_per_output_token|gen_ai_server_time_per_output_token_seconds|gen_ai_server_time_to_first_token|gen_ai_server_time_to_first_token_seconds)|agentgateway_(gen_ai_server_request_duration|gen_ai_server_time_to_first_token|requests)|llm_d_epp_(request_duration_seconds|request_error|request_streaming_tpot_seconds|request_ttft_seconds)|litellm_(llm_api_time_to_first_token_metric|proxy_failed_requests_metric|request_total_latency_metric)|(ray_vllm:|ray_vllm_|vllm:|vllm_)(admission_rejections|e2e_request_latency_seconds|generation_tokens|gpu_cache_usage_perc|inter_token_latency_seconds|kv_cache_usage_perc|num_preemptions|num_requests_running|num_requests_swapped|num_requests_waiting|num_requests_waiting_by_reason|prompt_tokens|request_params_n|request_queue_time_seconds|request_success|request_time_per_output_token_seconds|time_in_queue_requests|time_per_output_token_seconds|time_to_first_token_seconds)|(sglang:|sglang_)(e2e_request_latency_seconds|generation_tokens|inter_token_latency_seconds|num_aborted_requests|num_queue_reqs|num_running_reqs|prompt_tokens|queue_time_seconds|request_time_per_output_token_seconds|time_per_output_token_seconds|time_to_first_token_seconds|token_usage)|trtllm_(e2e_request_latency_seconds|generation_tokens|kv_cache_utilization|num_requests_running|num_requests_waiting|prompt_tokens|request_error|request_queue_time_seconds|request_success|time_per_output_token_seconds|time_to_first_token_seconds)|(e2e_request_latency_seconds|generation_tokens|kv_cache_utilization|num_requests_running|num_requests_waiting|prompt_tokens|request_error|request_queue_time_seconds|request_success|time_per_output_token_seconds|time_to_first_token_seconds)|(e2e_request_latency_seconds|generation_tokens|gpu_cache_usage_perc|num_requests_running|num_requests_waiting|prompt_tokens|request_failure|request_success|time_per_output_token_seconds|time_to_first_token_seconds)|(num_request_max|request_finish|request_finish_total)|(tokenspeed:|tokenspeed_)(decode_time_per_output_token_seconds|e2e_request_latency_seconds|generation_tokens|inter_token_latency_seconds|kv_cache_usage_perc|num_requests|num_requests_running|num_requests_waiting|prompt_tokens|request_queue_time_seconds|request_success|time_to_first_token_seconds)|(fastdeploy:|fastdeploy_)(e2e_request_latency_seconds|generation_tokens|gpu_cache_usage_perc|num_requests_running|num_requests_waiting|prompt_tokens|request_queue_time_seconds|request_success|time_per_output_token_seconds|time_to_first_token_seconds)|gglib\.(queue\.oldest_wait|requests\.running|requests\.waiting)|(http_request_duration_highr_seconds|http_requests|up))(_total|_created|_bucket|_count|_sum)?'}
{{- end }}
kubernetes_sd_configs:
  - role: pod
    namespaces: {names: {{ include "otelcol-slo.engineNamespaces" . }}}
    selectors: [{role: pod, label: {{ quote $engines.selector }}}]
relabel_configs:
  - {action: drop, source_labels: [__meta_kubernetes_pod_phase], regex: Succeeded|Failed}
  {{- if kindIs "string" $engines.port }}
  - {action: keep, source_labels: [__meta_kubernetes_pod_container_port_name], regex: {{ quote $engines.port }}}
  {{- else }}
  # Discovery gives a target for each declared port. With one address they become one, and the port need not be declared.
  - {source_labels: [__meta_kubernetes_pod_ip], regex: "([^:]+)", target_label: __address__, replacement: "$$1:{{ int $engines.port }}"}
  - {source_labels: [__meta_kubernetes_pod_ip], regex: "(.*:.*)", target_label: __address__, replacement: "[$$1]:{{ int $engines.port }}"}
  {{- end }}
  # A new pod that is given an old one's address is another engine.
  - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
  {{- range $attribute, $label := $engines.attributes }}
  - {source_labels: [__meta_kubernetes_pod_label_{{ regexReplaceAll "[^a-zA-Z0-9_]" $label "_" }}], target_label: {{ quote $attribute }}}
  {{- end }}
  {{- if gt (int .Values.replicas) 1 }}
  - {action: hashmod, source_labels: [__meta_kubernetes_pod_name], modulus: {{ int .Values.replicas }}, target_label: __tmp_collector}
  - {action: keep, source_labels: [__tmp_collector], regex: "(${env:POD_INDEX:-0})"}
  {{- end }}
{{- end }}
