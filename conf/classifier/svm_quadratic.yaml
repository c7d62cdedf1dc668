name: svm_quadratic
