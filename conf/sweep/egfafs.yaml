defaults: [_shared, _self_]

space:  # each a list, a range low..high or low..high:log, or null to hold it
  num: 500..2000
  q: 100..500
  n: 20..100
  p: 50..95
  u: 1..10
