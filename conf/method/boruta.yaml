name: boruta
_target_: genesift.selectors.Boruta
rounds: 100  # most forests to grow against shuffled genes
trees: null  # trees in a forest; null tries each gene about 100 times
max_depth: 5  # depth at which a tree stops
alpha: 0.05  # level of the tests that confirm and reject genes
