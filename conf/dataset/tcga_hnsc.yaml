# TCGA head and neck squamous cell carcinoma.
defaults:
  - tcga
  - _self_

name: tcga_hnsc
cohort: HNSC
