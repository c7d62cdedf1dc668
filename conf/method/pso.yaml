# Particle swarm optimisation
name: pso
_target_: genesift.selectors.PSO
num: 2000  # forests behind the pool
q: 300  # genes in the pool
forest_genes: 50  # genes in each forest
pool: true  # false searches all genes and grows no forest
n: 50  # population
iterations: 50
w: 0.8  # inertia
c1: 0.5  # pull of a particle's own best panel
c2: 0.5  # pull of the swarm's best panel
svm: rbf  # the fitness's kernel: rbf, linear or polynomial
metric: mcc  # the fitness: mcc or accuracy
validation: 0.4  # share of the samples that score a subset
splits: 1  # such splits to average
