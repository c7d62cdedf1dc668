defaults: [_shared, _self_]

space:  # each a list, a range low..high or low..high:log, or null to hold it
  shrinkage: 0.25..1
  noise: 0.1..10:log
