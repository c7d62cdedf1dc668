# Differential evolution, rand/1/bin
name: de
_target_: genesift.selectors.DE
num: 2000  # forests behind the pool
q: 300  # genes in the pool
forest_genes: 50  # genes in each forest
pool: true  # false searches all genes and grows no forest
n: 50  # population
iterations: 50
f: 0.5  # weight of the difference between two panels
cr: 0.3  # chance that a gene comes from the mutant
svm: rbf  # the fitness's kernel: rbf, linear or polynomial
metric: mcc  # the fitness: mcc or accuracy
validation: 0.4  # share of the samples that score a subset
splits: 1  # such splits to average
