name: svm_rfe
_target_: genesift.selectors.SVMRFE
step: 0.1  # share of the remaining genes dropped in each round, once 2,000 are left
