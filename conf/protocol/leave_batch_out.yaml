# Each batch, or each merged study, is held out in turn.
defaults: [_shared, _self_]
name: leave_batch_out
