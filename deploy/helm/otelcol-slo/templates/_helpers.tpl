{{/* Short enough for the suffixes that the chart and the StatefulSet's controller add. */}}
{{- define "otelcol-slo.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "otelcol-slo.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "otelcol-slo.labels" -}}
{{ include "otelcol-slo.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "otelcol-slo.engineNamespaces" -}}
{{ .Values.engines.namespaces | default (list .Release.Namespace) | toJson }}
{{- end }}

{{/* Takes the root, a kind of the Prometheus Operator and its `enabled`. It is empty if the resource is not wanted. */}}
{{- define "otelcol-slo.wants" -}}
{{- $enabled := toString .enabled -}}
{{- $defined := .root.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" .kind) -}}
{{- if or (eq $enabled "true") (and (eq $enabled "auto") $defined) }}true{{ end -}}
{{- end }}

{{/* What the Collector's pod and the validating pod share, so that one runs wherever the other does. */}}
{{- define "otelcol-slo.pod" -}}
securityContext: {{ toJson .Values.podSecurityContext }}
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{/* The same for their containers. It ends within the list of environment variables. */}}
{{- define "otelcol-slo.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
env:
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  {{- /* A little more CPU for a smaller heap; see docs/performance.md. */}}
  - {name: GOGC, value: "50"}
  {{- range .Values.env }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
