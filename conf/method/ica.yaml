# Imperialist competitive algorithm
name: ica
_target_: genesift.selectors.ICA
num: 2000  # forests behind the pool
q: 300  # genes in the pool
forest_genes: 50  # genes in each forest
pool: true  # false searches all genes and grows no forest
n: 50  # population
iterations: 50
empires: 5  # at the start
assimilation: 1.5  # a colony moves up to this many times the distance to its ruler
revolution: 0.1  # chance that a colony starts afresh
zeta: 0.1  # weight of its colonies in an empire's power
svm: rbf  # the fitness's kernel: rbf, linear or polynomial
metric: mcc  # the fitness: mcc or accuracy
validation: 0.4  # share of the samples that score a subset
splits: 1  # such splits to average
