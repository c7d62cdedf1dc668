# Fast simulated annealing
name: sa
_target_: genesift.selectors.SA
num: 2000  # forests behind the pool
q: 300  # genes in the pool
forest_genes: 50  # genes in each forest
pool: true  # false searches all genes and grows no forest
n: 50  # steps at each temperature
iterations: 50  # temperatures
t_max: 100.0  # first temperature
t_min: 1.0e-7  # last temperature
svm: rbf  # the fitness's kernel: rbf, linear or polynomial
metric: mcc  # the fitness: mcc or accuracy
validation: 0.4  # share of the samples that score a subset
splits: 1  # such splits to average
