name: elastic_net
_target_: genesift.selectors.ElasticNet
l1_ratio: 0.5  # the lasso's share of the penalty; the rest is ridge
penalty: 0.1  # as a share of the smallest penalty that leaves no gene in the model
