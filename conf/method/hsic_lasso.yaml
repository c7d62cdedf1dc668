name: hsic_lasso
_target_: genesift.selectors.HSICLasso
block: 20  # samples in a block
permutations: 3  # how often the samples are dealt into blocks
