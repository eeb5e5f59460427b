apiVersion: v1
kind: Service
metadata:
  name: {{ include "otelcol-slo.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "otelcol-slo.labels" . | nindent 4 }}
spec:
  selector: {{- include "otelcol-slo.selector" . | nindent 4 }}
  # A sender's retry must reach the Collector that saw the first try.
  sessionAffinity: ClientIP
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: http}
    - {name: status, port: 8890, targetPort: status, appProtocol: http}
---
# Prometheus must scrape each Collector, and never the balanced address above.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "otelcol-slo.name" . }}-replicas
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "otelcol-slo.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "otelcol-slo.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8889, targetPort: metrics}
