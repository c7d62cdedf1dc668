name: l1_svm
_target_: sklearn.feature_selection.SelectFromModel
max_features: ${n_genes}
estimator:
  _target_: sklearn.svm.LinearSVC
  penalty: l1
  C: 0.5
  class_weight: balanced
  max_iter: 20000
