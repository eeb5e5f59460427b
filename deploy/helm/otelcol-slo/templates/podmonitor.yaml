{{- if include "otelcol-slo.wants" (dict "root" . "kind" "PodMonitor" "enabled" .Values.prometheus.podMonitor.enabled) -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "otelcol-slo.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ merge (dict) .Values.prometheus.labels (include "otelcol-slo.labels" . | fromYaml) | toJson }}
spec:
  selector:
    matchLabels: {{- include "otelcol-slo.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.prometheus.interval }}
      relabelings:
        # A Collector's stored totals go on in the same series, whatever its next address.
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
{{- end }}
