# The EGFAFS paper: 80/20, and the learning part's genes are delivered.
defaults: [_shared, _self_]
name: paper_egfafs
test_size: 0.2
