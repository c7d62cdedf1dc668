# TCGA lung squamous cell carcinoma.
defaults:
  - tcga
  - _self_

name: tcga_lusc
cohort: LUSC
