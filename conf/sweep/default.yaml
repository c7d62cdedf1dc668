defaults: [_shared, _self_]

space:  # each a list, a range low..high or low..high:log, or null to hold it
  n_genes: 2..100:log
