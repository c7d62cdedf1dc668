# TCGA thyroid carcinoma.
defaults:
  - tcga
  - _self_

name: tcga_thca
cohort: THCA
