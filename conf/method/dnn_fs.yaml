name: dnn_fs
_target_: genesift.selectors.DNNFS
hidden: 64  # units in the first hidden layer; the second has half as many
epochs: 100  # passes over the samples
decay: 5.0  # L2 penalty on the weights
