# No analysis.
defaults: [auto, _self_]
analyses: []
