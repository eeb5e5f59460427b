{{- $options := .Values.prometheus.rules -}}
{{- if include "otelcol-slo.wants" (dict "root" . "kind" "PrometheusRule" "enabled" $options.enabled) -}}
{{- $slo := (include "otelcol-slo.config" . | fromYaml).processors.slo -}}
{{- $generated := .Files.Get "generated/rules.yaml" | fromYaml -}}

{{- /* The labels that the prometheus exporter makes of the dimensions. */ -}}
{{- $labels := "" -}}
{{- range hasKey $slo "dimensions" | ternary $slo.dimensions $generated.defaults.dimensions | sortAlpha | uniq -}}
{{- $exported := hasPrefix "service." . | ternary (print "slo.source." .) . -}}
{{- $labels = print $labels (regexReplaceAll "[^a-zA-Z0-9]" $exported "_") ", " -}}
{{- end -}}

{{- $switches := dict "traced" .Values.engines.traced "ignoreStopped" ($slo.ignore_stopped | default false) "pageOnAbandoned" $options.pageOnAbandoned "noAcute" $options.noAcute -}}
{{- $runbook := $options.runbookURL | default $generated.defaults.runbook | toJson | trimPrefix "\"" | trimSuffix "\"" -}}
{{- $placeholders := $generated.placeholders -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "otelcol-slo.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) .Values.prometheus.labels (include "otelcol-slo.labels" . | fromYaml) | toJson }}
spec:
  groups:
  {{- range $generated.groups }}
    {{- $rules := list }}
    {{- range .rules }}
      {{- $wanted := true }}
      {{- range $switch, $on := .when }}
        {{- $wanted = and $wanted (eq $on (get $switches $switch)) }}
      {{- end }}
      {{- if $wanted }}
        {{- $text := omit . "when" | toJson }}
        {{- $text = replace (print $placeholders.dimensions ", ") $labels $text }}
        {{- $text = replace $placeholders.minRequests (int $options.minRequests | toString) $text }}
        {{- $text = replace $placeholders.runbook $runbook $text }}
        {{- $rules = append $rules (fromJson $text) }}
      {{- end }}
    {{- end }}
    {{- if $rules }}
    - name: {{ .name }}
      interval: {{ .interval | default $.Values.prometheus.interval }}
      rules: {{- toYaml $rules | nindent 8 }}
    {{- end }}
  {{- end }}
{{- end }}
