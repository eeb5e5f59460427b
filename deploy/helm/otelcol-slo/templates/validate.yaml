{{- /*
A StatefulSet stops the old pod before it starts the new one, which needs the same volume.
So the new image checks the new configuration first, and Helm changes nothing unless that passes.
*/ -}}
{{- $name := print (include "otelcol-slo.name" .) "-validate" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "otelcol-slo.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data:
  config.yaml: | {{- include "otelcol-slo.config" . | nindent 4 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "otelcol-slo.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    metadata:
      # Not the Collectors' labels, or the services would select this pod. A mesh's sidecar would keep it from ending.
      labels: {app.kubernetes.io/name: {{ .Chart.Name }}-validate, sidecar.istio.io/inject: "false"}
      annotations: {linkerd.io/inject: disabled}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- include "otelcol-slo.pod" . | nindent 6 }}
      containers:
        - name: validate
          args: [validate, --config, /etc/otelcol-slo/config.yaml]
          {{- include "otelcol-slo.container" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/otelcol-slo, readOnly: true}
      volumes:
        - name: config
          configMap: {name: {{ $name }}}
