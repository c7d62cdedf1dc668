# One stratified test set.
defaults: [_shared, _self_]
name: holdout
test_size: 0.2
