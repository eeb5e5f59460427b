apiVersion: v2
name: otelcol-slo
description: SLO attainment for a fleet of LLM engines, with a status page and alerts that name the replica in trouble
type: application
version: 0.1.0
appVersion: 0.1.0
# Each Collector reads its ordinal from the label apps.kubernetes.io/pod-index.
kubeVersion: ">=1.28.0-0"
home: https://github.com/otelcol-slo/otelcol-slo
