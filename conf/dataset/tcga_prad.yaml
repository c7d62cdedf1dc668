# TCGA prostate adenocarcinoma.
defaults:
  - tcga
  - _self_

name: tcga_prad
cohort: PRAD
