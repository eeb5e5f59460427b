# Gateway replicas. Give them a configuration first, and set the image and OTLP_BACKEND below:
#   kubectl create configmap otelcol-slo --from-file=config.yaml=examples/fleet-gateway.yaml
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
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: collector
          image: otelcol-slo:0.1.0
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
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
            - {name: state, mountPath: /var/lib/otelcol-slo}
      volumes:
        - name: config
          configMap: {name: otelcol-slo}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
