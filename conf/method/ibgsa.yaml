# Improved binary gravitational search. Keeps about half of the genes unless n_genes is set.
name: ibgsa
_target_: genesift.selectors.IBGSA
agents: 10  # population
evaluations: 480  # subsets to score in all
k1: 1.0  # after Fc iterations with no gain, a bit at rest flips with the chance k1 (1 - exp(-Fc / k2))
k2: 500.0
filter_size: 20000  # genes kept by information gain before the search
svm: linear  # the fitness's kernel: rbf, linear or polynomial
metric: accuracy  # the fitness: mcc or accuracy
validation: 0.3  # share of the samples that score a subset
splits: 1  # such splits to average
