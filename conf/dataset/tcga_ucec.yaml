# TCGA uterine corpus endometrial carcinoma.
defaults:
  - tcga
  - _self_

name: tcga_ucec
cohort: UCEC
