default:
all_set:
  metrics:
    gglib.admissions:
      enabled: true
    gglib.model.resident_time:
      enabled: true
      attributes: ["gen_ai.request.model"]
    gglib.queue.oldest_wait:
      enabled: true
      attributes: ["gen_ai.request.model"]
    gglib.requests.running:
      enabled: true
      attributes: ["gen_ai.request.model"]
    gglib.requests.waiting:
      enabled: true
      attributes: ["gen_ai.request.model"]
    gglib.secondary_slot.state:
      enabled: true
      attributes: ["state"]
    gglib.swaps:
      enabled: true
  resource_attributes:
    service.instance.id:
      enabled: true
reaggregate_set:
  metrics:
    gglib.admissions:
      enabled: true
    gglib.model.resident_time:
      enabled: true
      attributes: []
    gglib.queue.oldest_wait:
      enabled: true
      attributes: []
    gglib.requests.running:
      enabled: true
      attributes: []
    gglib.requests.waiting:
      enabled: true
      attributes: []
    gglib.secondary_slot.state:
      enabled: true
      attributes: []
    gglib.swaps:
      enabled: true
  resource_attributes:
    service.instance.id:
      enabled: true
none_set:
  metrics:
    gglib.admissions:
      enabled: false
    gglib.model.resident_time:
      enabled: false
      attributes: ["gen_ai.request.model"]
    gglib.queue.oldest_wait:
      enabled: false
      attributes: ["gen_ai.request.model"]
    gglib.requests.running:
      enabled: false
      attributes: ["gen_ai.request.model"]
    gglib.requests.waiting:
      enabled: false
      attributes: ["gen_ai.request.model"]
    gglib.secondary_slot.state:
      enabled: false
      attributes: ["state"]
    gglib.swaps:
      enabled: false
  resource_attributes:
    service.instance.id:
      enabled: false
filter_set_include:
  resource_attributes:
    service.instance.id:
      enabled: true
      metrics_include:
        - regexp: ".*"
filter_set_exclude:
  resource_attributes:
    service.instance.id:
      enabled: true
      metrics_exclude:
        - strict: "service.instance.id-val"
