apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "otelcol-slo.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "otelcol-slo.labels" . | nindent 4 }}
data:
  config.yaml: | {{- include "otelcol-slo.config" . | nindent 4 }}
