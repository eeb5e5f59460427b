# The tier before Kafka. It counts nothing: see fleet-kafka-consumer.yaml and docs/guides/fleet.md.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "127.0.0.1:4317"}

exporters:
  kafka:
    brokers: ["${env:KAFKA_BROKER:-127.0.0.1:9092}"]
    traces: {topic: llm_spans}
    # Sends all spans of a trace to one consumer, which can then spot repeats and pair client and server spans.
    partition_traces_by_id: true
    producer: {required_acks: -1}

service:
  pipelines:
    traces: {receivers: [otlp], exporters: [kafka]}
