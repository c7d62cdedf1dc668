name: svm_rbf
