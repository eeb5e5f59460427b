{{- $name := include "otelcol-slo.name" . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "otelcol-slo.labels" . | nindent 4 }}
spec:
  serviceName: {{ $name }}-replicas
  replicas: {{ int .Values.replicas }}
  # Otherwise a pod that never became ready would block the upgrade that mends it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "otelcol-slo.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "otelcol-slo.labels" . | nindent 8 }}
      annotations: {{ merge (dict "checksum/config" (include "otelcol-slo.config" . | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "otelcol-slo.pod" . | nindent 6 }}
      affinity: {{ toJson .Values.affinity }}
      containers:
        - name: collector
          args: [--config, /etc/otelcol-slo/config.yaml]
          {{- include "otelcol-slo.container" . | nindent 10 }}
            - {name: POD_INDEX, valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}}
            # Not the pod's address alone, which `kubectl port-forward` cannot reach. Go listens on IPv6 too.
            - {name: LISTEN_IP, value: 0.0.0.0}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: telemetry, containerPort: 8888}
            - {name: metrics, containerPort: 8889}
            - {name: status, containerPort: 8890}
            - {name: health, containerPort: 13133}
          startupProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /, port: health}
          livenessProbe:
            httpGet: {path: /, port: health}
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/otelcol-slo, readOnly: true}
            - {name: state, mountPath: /var/lib/otelcol-slo}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
  {{- if not .Values.persistence.enabled }}
        - name: state
          emptyDir: {}
  {{- else }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
  {{- end }}
