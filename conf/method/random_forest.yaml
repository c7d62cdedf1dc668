name: random_forest
_target_: genesift.selectors.RandomForest
trees: 500  # trees in the forest
max_depth: null  # depth at which a tree stops; null grows it in full
