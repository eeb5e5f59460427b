display_name: gglib Receiver
type: gglib
github_project: otelcol-slo/otelcol-slo

status:
  class: receiver
  disable_codecov_badge: true
  stability:
    alpha: [metrics]
  distributions: []

tests:
  config:
    # The lifecycle test ends before the first scrape.
    initial_delay: 1h

resource_attributes:
  service.instance.id:
    description: The host and port of the gglib proxy.
    type: string
    enabled: true

attributes:
  gen_ai.request.model:
    description: The model's name.
    type: string
  state:
    description: A state of the secondary slot.
    type: string

metrics:
  gglib.admissions:
    enabled: true
    description: Attempts at admission since gglib started.
    stability: alpha
    unit: "{request}"
    sum: {value_type: int, monotonic: true, aggregation_temporality: cumulative}
  gglib.model.resident_time:
    enabled: true
    description: How long the model has been loaded.
    stability: alpha
    unit: s
    gauge: {value_type: double}
    attributes: [gen_ai.request.model]
  gglib.queue.oldest_wait:
    enabled: true
    description: How long the oldest waiting request has waited; 0 if none waits.
    stability: alpha
    unit: s
    gauge: {value_type: double}
    attributes: [gen_ai.request.model]
  gglib.requests.running:
    enabled: true
    description: Requests in flight.
    stability: alpha
    unit: "{request}"
    gauge: {value_type: int}
    attributes: [gen_ai.request.model]
  gglib.requests.waiting:
    enabled: true
    description: Requests that wait for admission.
    stability: alpha
    unit: "{request}"
    gauge: {value_type: int}
    attributes: [gen_ai.request.model]
  gglib.secondary_slot.state:
    enabled: true
    description: 1 for the state that the secondary slot is in, and 0 for the one it just left.
    stability: alpha
    unit: "{state}"
    gauge: {value_type: int}
    attributes: [state]
  gglib.swaps:
    enabled: true
    description: Swaps of the loaded model since gglib started.
    stability: alpha
    unit: "{swap}"
    sum: {value_type: int, monotonic: true, aggregation_temporality: cumulative}
