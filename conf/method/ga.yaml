# Genetic algorithm
name: ga
_target_: genesift.selectors.GA
num: 2000  # forests behind the pool
q: 300  # genes in the pool
forest_genes: 50  # genes in each forest
pool: true  # false searches all genes and grows no forest
n: 50  # population
iterations: 50
tournament: 3  # rivals for each place in the next generation
mutation: 0.001  # chance that a bit flips
svm: rbf  # the fitness's kernel: rbf, linear or polynomial
metric: mcc  # the fitness: mcc or accuracy
validation: 0.4  # share of the samples that score a subset
splits: 1  # such splits to average
