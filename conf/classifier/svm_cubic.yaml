name: svm_cubic
