name: svm_linear
