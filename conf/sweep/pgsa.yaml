defaults: [_shared, _self_]

space:  # each a list, a range low..high or low..high:log, or null to hold it
  k1: 0.1..1
  k2: 1..1000:log
  cycles: 6..12
  agents: 5..20
  filter_size: 1000..20000:log
