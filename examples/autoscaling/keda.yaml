# Scales a vLLM Deployment by its requests in flight. This is a KEDA resource, not a Collector configuration.
# It needs a Collector that reads the engines' metrics, as in vllm-scrape.yaml. See docs/guides/capacity.md.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: vllm
spec:
  scaleTargetRef:
    name: vllm
  minReplicaCount: 1 # With no engine, nothing reports a load.
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metricType: AverageValue # Replicas are the query's result over the threshold, rounded up.
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        # Running and waiting requests of all the model's engines.
        query: avg_over_time(sum(slo_engine_load{gen_ai_request_model="my-model"})[2m:15s])
        # "In flight" from sloctl capacity, less a margin for the time that a new engine takes to start.
        threshold: "13"
        # No data is an error, and not a load of zero.
        ignoreNullValues: "false"
