# Stratified cross-validation, grouped by patient.
defaults: [_shared, _self_]
name: cv
folds: 5
repeats: null  # unset, 3 for quick methods and 1 for the others
