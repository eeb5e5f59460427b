# Three Collectors that take the engines' spans, and divide their scrapes. See docs/guides/kubernetes.md.
# Give them a configuration first, and set the image, OTLP_BACKEND and ENGINE_SELECTOR below:
#   kubectl create configmap otelcol-slo --from-file=config.yaml=examples/fleet-gateway.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: otelcol-slo
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: otelcol-slo
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: otelcol-slo
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: otelcol-slo}
subjects:
  - {kind: ServiceAccount, name: otelcol-slo}
---
# This is merged over the configuration above.
apiVersion: v1
kind: ConfigMap
metadata:
  name: otelcol-slo-discovery
data:
  discovery.yaml: |
    receivers:
      prometheus:
        config:
          scrape_configs:
            - job_name: engines
              scrape_interval: 15s
              kubernetes_sd_configs:
                - role: pod
                  namespaces: {names: ["${env:POD_NAMESPACE}"]}
                  selectors: [{role: pod, label: "${env:ENGINE_SELECTOR}"}]
              relabel_configs:
                - {action: drop, source_labels: [__meta_kubernetes_pod_phase], regex: Succeeded|Failed}
                # The engines' port, for IPv4 and for IPv6.
                - {source_labels: [__meta_kubernetes_pod_ip], regex: "([^:]+)", target_label: __address__, replacement: "$$1:8000"}
                - {source_labels: [__meta_kubernetes_pod_ip], regex: "(.*:.*)", target_label: __address__, replacement: "[$$1]:8000"}
                - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
                # The modulus must equal the StatefulSet's replicas.
                - {action: hashmod, source_labels: [__meta_kubernetes_pod_name], modulus: 3, target_label: __tmp_collector}
                - {action: keep, source_labels: [__tmp_collector], regex: "(${env:POD_INDEX})"}
    processors:
      slo:
        # An engine's spans and its scrapes may reach different Collectors. Without tracing, write histograms.
        evidence: spans
        expect_engines: true
    exporters:
      nop: {}
    service:
      pipelines:
        metrics/engines: {receivers: [prometheus], processors: [slo], exporters: [nop]}
---
apiVersion: v1
kind: Service
metadata:
  name: otelcol-slo
  labels: {app.kubernetes.io/name: otelcol-slo}
spec:
  selector: {app.kubernetes.io/name: otelcol-slo}
  # A sender's retry must reach the replica that saw the first try.
  sessionAffinity: ClientIP
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
---
# Prometheus must scrape each replica, and never the balanced address above.
apiVersion: v1
kind: Service
metadata:
  name: otelcol-slo-replicas
  labels: {app.kubernetes.io/name: otelcol-slo}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: otelcol-slo}
  ports:
    - {name: metrics, port: 8889, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: otelcol-slo
spec:
  serviceName: otelcol-slo-replicas
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: otelcol-slo}
  template:
    metadata:
      labels: {app.kubernetes.io/name: otelcol-slo}
    spec:
      serviceAccountName: otelcol-slo
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          image: otelcol-slo:0.1.0
          args: [--config, /etc/otelcol-slo/config.yaml, --config, /etc/otelcol-slo-discovery/discovery.yaml]
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_INDEX, valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}}
            - {name: ENGINE_SELECTOR, value: app=vllm}
            - {name: OTLP_BACKEND, value: "traces-backend:4317"}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: metrics, containerPort: 8889}
            - {name: health, containerPort: 13133}
          readinessProbe:
            httpGet: {path: /, port: health}
          livenessProbe:
            httpGet: {path: /, port: health}
            initialDelaySeconds: 10
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/otelcol-slo, readOnly: true}
            - {name: discovery, mountPath: /etc/otelcol-slo-discovery, readOnly: true}
            - {name: state, mountPath: /var/lib/otelcol-slo}
      volumes:
        - name: config
          configMap: {name: otelcol-slo}
        - name: discovery
          configMap: {name: otelcol-slo-discovery}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
