# Required. As in docs/reference/configuration.md, for example:
#   - {name: chat, attainment_target: 0.99, criteria: {server.ttft: 500ms}}
policies: []

engines:
  # Required. The engines' pods, as for `kubectl get pods -l`: app=vllm
  selector: ""
  # Where to look for them. By default, the release's namespace.
  # The Collector may list and watch pods there, and has no other right.
  namespaces: []
  # The number of the port that serves the metrics, or its name in the pod. Give the name if the number differs between pods.
  port: 8000
  path: /metrics
  scrapeInterval: 15s
  # Attributes to take from the pods' labels, for `match` and `dimensions`. A pod whose role is `prefill` only prefills.
  attributes:
    role: llm-d.ai/role
  # Set this once every engine sends spans. Finished requests are then counted from spans alone, and missing spans open a ticket.
  traced: false

# Any other setting of the slo processor, such as dimensions or ignore_stopped. The rules follow those two.
slo: {}

# Several Collectors divide the engines between them. Each one's status page then shows only its share.
# Each scrapes the pods whose names hash to its ordinal, so change this only with Helm. An engine's spans may reach another
# Collector, so all of them count finished requests alike: from spans if engines.traced is set, and otherwise from histograms.
replicas: 1

# An OTLP backend. Without an endpoint, spans are counted and dropped.
backend:
  # HOST:PORT for grpc, or a URL for http.
  endpoint: ""
  protocol: grpc
  # Only the SLO metrics are sent, not the engines' own. For a backend that takes only spans, set [traces].
  signals: [traces, metrics]
  # Other settings of the exporter, such as tls and headers.
  settings: {}

# `auto` makes a resource if the cluster has the Prometheus Operator's definition of it.
prometheus:
  # How often Prometheus scrapes the Collectors, and evaluates the rules.
  interval: 15s
  # Labels that your Prometheus selects monitors and rules by, such as `release: kube-prometheus-stack`.
  labels: {}
  podMonitor:
    enabled: auto
  # The rules cover every Collector that a Prometheus scrapes, so disable them in a second release.
  # The other keys are the flags of `sloctl rules`.
  rules:
    enabled: auto
    minRequests: 10
    pageOnAbandoned: false
    noAcute: false
    runbookURL: ""

# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: true
  labels:
    grafana_dashboard: "1"

# Without a volume, the counts start from zero in each new pod.
persistence:
  enabled: true
  size: 1Gi
  # By default, the cluster's default class.
  storageClass: ""

image:
  repository: otelcol-slo
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

resources:
  requests: {cpu: 250m, memory: 512Mi}
  limits: {memory: 1Gi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}

# More environment variables, which settings can use as ${env:NAME}.
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

# Merged over the Collector's whole configuration. A list replaces the chart's.
config: {}
