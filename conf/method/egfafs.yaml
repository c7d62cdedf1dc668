# Explosion gravitation field search from a forest pool (Huang et al., 2022)
name: egfafs
_target_: genesift.selectors.EGFAFS
num: 2000  # forests behind the pool
q: 300  # genes in the pool
forest_genes: 50  # genes in each forest
pool: true  # false searches all genes and grows no forest
n: 50  # population
iterations: 50
p: 80  # particles below this percentile of mass are absorbed
u: 5  # genes swapped in an explosion
svm: rbf  # the fitness's kernel: rbf, linear or polynomial
metric: mcc  # the fitness: mcc or accuracy
validation: 0.4  # share of the samples that score a subset
splits: 1  # such splits to average
