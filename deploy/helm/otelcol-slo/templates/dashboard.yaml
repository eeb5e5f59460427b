{{- if .Values.dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "otelcol-slo.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) .Values.dashboard.labels (include "otelcol-slo.labels" . | fromYaml) | toJson }}
data:
  otelcol-slo.json: | {{- .Files.Get "generated/dashboard.json" | nindent 4 }}
{{- end }}
