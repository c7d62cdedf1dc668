# The PGSA paper's optimistic figure, beside honest cross-validation.
defaults: [_shared, _self_]
name: paper_pgsa
folds: 5
repeats: 1
